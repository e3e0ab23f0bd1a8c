from torch.utils.data import DataLoader

from torchbook.lessons.shuffling.workers import Stream, context

loader = DataLoader(Stream(4), batch_size=None, num_workers=2, multiprocessing_context=context)
print(list(loader))
