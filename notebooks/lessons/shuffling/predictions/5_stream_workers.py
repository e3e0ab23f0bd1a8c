# %% question
# Two workers read a stream that yields 0, 1, 2 and 3. What does the loader deliver?
# %% options
# - `[0, 1, 2, 3]`: That would need the workers to share one iterator, or to agree on who takes
#   what. Each has its own copy, and knows nothing of the other.
# - `[0, 1, 2, 3, 0, 1, 2, 3]`: Each worker does read it all, but the loader takes from them in
#   turn.
# - `[0, 0, 1, 1, 2, 2, 3, 3]`: Each worker reads the whole of its own copy, and the loader takes
#   from them in turn.
# %% code
from torch.utils.data import DataLoader

from torchbook.lessons.shuffling.workers import Stream, context

loader = DataLoader(Stream(4), batch_size=None, num_workers=2, multiprocessing_context=context)
print(list(loader))
