from torch.utils.data import DataLoader

from torchbook.lessons.shuffling.workers import context

sampler = iter(range(100))
loader = DataLoader(range(100), sampler=sampler, num_workers=2, multiprocessing_context=context)
first = next(iter(loader))
print(next(sampler))
