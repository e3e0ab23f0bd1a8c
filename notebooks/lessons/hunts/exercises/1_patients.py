# %% hints
# - A fold's score should not depend on the folds that ran before it. Test that: make a new
#   `Study`, and score only its last fold.
# - Make another, and put `study.score(0)` inside `tb.watch(study=study)`. Before you read the
#   table, say which holders should change, and which should not.
# - `study.untrained` changes with the model. On a CPU, which of the calls that made it copies?
# %% explanation
# The last fold scores badly when it runs alone, so something passes from fold to fold, and
# `tb.watch` shows `untrained` changing with the model. A state dict is a view, `detach` keeps the
# memory, and `cpu` copies only a tensor that is on another device. So on a laptop nothing was
# reset, and each later fold was tested on patients that the model had trained on. The rules are
# in lesson 1, part 4, and lesson 2, part 1.

# %% given
import torch
from torch import nn


# %% starter
def patients(count=100):
    """Forty blood markers for each patient, and whether the treatment worked."""
    generator = torch.Generator().manual_seed(0)
    markers = torch.randn(count, 40, generator=generator)
    worked = markers[:, 0] + torch.randn(count, generator=generator) > 0
    return 5 + 2 * markers, worked.long()


class Study:
    def __init__(self, markers, labels, folds=5):
        torch.manual_seed(0)
        self.markers, self.labels = markers, labels
        self.folds = torch.randperm(len(labels)).chunk(folds)
        self.model = nn.Sequential(nn.Linear(markers.size(1), 32), nn.Tanh(), nn.Linear(32, 2))
        self.untrained = {k: v.detach().cpu() for k, v in self.model.state_dict().items()}

    def split(self, fold):
        test = self.folds[fold]
        train = torch.cat([rows for i, rows in enumerate(self.folds) if i != fold])
        x = self.markers - self.markers[train].mean(0)
        x /= x[train].std(0)
        return (x[train], self.labels[train]), (x[test], self.labels[test])

    def fit(self, x, y):
        self.model.load_state_dict(self.untrained)
        optimizer = torch.optim.SGD(self.model.parameters(), lr=0.1, momentum=0.9)
        for _ in range(40):
            optimizer.zero_grad()
            nn.functional.cross_entropy(self.model(x), y).backward()
            optimizer.step()

    def score(self, fold):
        train, (x, y) = self.split(fold)
        self.fit(*train)
        with torch.no_grad():
            return (self.model(x).argmax(1) == y).float().mean().item()


if __name__ == "__main__":
    study = Study(*patients())
    for fold in range(5):
        print(f"fold {fold}: {study.score(fold):.0%} right")


# %% solution
def patients(count=100):
    """Forty blood markers for each patient, and whether the treatment worked."""
    generator = torch.Generator().manual_seed(0)
    markers = torch.randn(count, 40, generator=generator)
    worked = markers[:, 0] + torch.randn(count, generator=generator) > 0
    return 5 + 2 * markers, worked.long()


class Study:
    def __init__(self, markers, labels, folds=5):
        torch.manual_seed(0)
        self.markers, self.labels = markers, labels
        self.folds = torch.randperm(len(labels)).chunk(folds)
        self.model = nn.Sequential(nn.Linear(markers.size(1), 32), nn.Tanh(), nn.Linear(32, 2))
        self.untrained = {k: v.clone() for k, v in self.model.state_dict().items()}  # mended

    def split(self, fold):
        test = self.folds[fold]
        train = torch.cat([rows for i, rows in enumerate(self.folds) if i != fold])
        x = self.markers - self.markers[train].mean(0)
        x /= x[train].std(0)
        return (x[train], self.labels[train]), (x[test], self.labels[test])

    def fit(self, x, y):
        self.model.load_state_dict(self.untrained)
        optimizer = torch.optim.SGD(self.model.parameters(), lr=0.1, momentum=0.9)
        for _ in range(40):
            optimizer.zero_grad()
            nn.functional.cross_entropy(self.model(x), y).backward()
            optimizer.step()

    def score(self, fold):
        train, (x, y) = self.split(fold)
        self.fit(*train)
        with torch.no_grad():
            return (self.model(x).argmax(1) == y).float().mean().item()


if __name__ == "__main__":
    study = Study(*patients())
    for fold in range(5):
        print(f"fold {fold}: {study.score(fold):.0%} right")


# %% check
from torchbook.lab.kit import Trial, require


def check(answer: Trial) -> None:
    markers, labels = torch.randn(150, 60), torch.randint(2, (150,))
    answer.then("study = Study(markers, labels, folds=3)  # 150 patients, with random labels")
    study = answer.answer(markers.clone(), labels, 3)
    answer.then("[study.score(fold) for fold in range(3)]")
    together = [study.score(fold) for fold in range(3)]
    answer.then("# and each fold alone, in a new Study")
    alone = [answer.answer(markers.clone(), labels, 3).score(fold) for fold in range(3)]
    mistake = "[folds-linked] A fold's score depends on the folds that ran before it. " + (
        "The last one does better after the others, as if the model had met its patients."
        if together[-1] > alone[-1] + 0.1
        else "Does every fold start from the same weights?"
    )
    require(together == alone, mistake, alone, together)
    mistake = "[leak] Even alone, a fold gets random labels right. Does it train on its test?"
    require(max(alone) < 0.8, mistake, "about 0.5 in each fold", alone)

    markers = torch.randn(150, 4)
    answer.then("# and a Study in which the label is the sign of the first marker")
    study = answer.answer(markers, (markers[:, 0] > 0).long(), 3)
    scores = [study.score(fold) for fold in range(3)]
    mistake = (
        "[no-learning] The folds are independent, but the model no longer learns an easy rule."
    )
    require(min(scores) > 0.8, mistake, "over 0.8 in each fold", scores)
