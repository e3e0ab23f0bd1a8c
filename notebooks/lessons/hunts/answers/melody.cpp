// %% right
// - auto place = length.clone();
// + auto place = length;
// - length += 1;
// + length = length + 1;

// %% wrong: late
// - length.clone()
// + length.detach()

// %% wrong: start
// - length.clone()
// + length
// - length.fill_(opening.size(0));
// + length.fill_(opening.size(0) + 1);

// %% wrong: no-cache
// - explicit Player(
// + torch::Tensor heard; explicit Player(
// - length.fill_(opening.size(0));
// + length.fill_(opening.size(0)); heard = opening;
// - return listen(note.view({1}), place);
// + return start(torch::cat({heard, note.view({1})}));
