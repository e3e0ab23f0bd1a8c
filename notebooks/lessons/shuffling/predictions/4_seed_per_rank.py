# %% question
# Each of two ranks has a seed of its own. How much of the data does neither see in an epoch?
# %% options
# - `0%`: That would need the ranks to take different halves of one shuffle. They have made two
#   shuffles.
# - `25%`: Each rank takes an unrelated half. An item escapes one with chance 1/2, and both with
#   chance 1/4. Another quarter is seen twice.
# - `50%`: That would need both ranks to take the very same half.
# - an error: The ranks never compare their seeds, so nothing can notice.
# %% code
from torch.utils.data import DistributedSampler

data = range(100_000)
unseen = set(data)
for rank in range(2):
    unseen -= set(DistributedSampler(data, 2, rank, seed=42 + rank))
print(f"{len(unseen) / len(data):.0%}")
