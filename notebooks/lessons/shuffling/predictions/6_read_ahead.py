# %% question
# The training loop has received one item, number 0. Which index will the sampler give next?
# %% options
# - `1`: That holds with no workers. Workers are given their indices ahead of time.
# - `2`: That would be one index for each worker. The loader keeps more than that in hand.
# - `5`: The loader keeps two batches on order for each worker (its `prefetch_factor`), so it sent
#   out four indices at the start, and a fifth when it delivered the first. Items 1 to 4 are on
#   their way, and have not been trained on.
# - an error: The loader has not used the sampler up. It reads only a little way ahead.
# %% code
from torch.utils.data import DataLoader

from torchbook.lessons.shuffling.workers import context

sampler = iter(range(100))
loader = DataLoader(range(100), sampler=sampler, num_workers=2, multiprocessing_context=context)
first = next(iter(loader))
print(next(sampler))
