// The whole of Torchbook's C++ library. Each call behaves as its Python namesake does.
#pragma once

#include <torchbook/checkpoints.h>
#include <torchbook/cloning.h>
#include <torchbook/parameters.h>
#include <torchbook/sampler.h>
