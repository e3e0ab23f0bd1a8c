// The whole of Torchbook's C++ library.
#pragma once

#include <torchbook/activations.h>
#include <torchbook/audit.h>
#include <torchbook/checkpoints.h>
#include <torchbook/cloning.h>
#include <torchbook/parameters.h>
#include <torchbook/relation.h>
#include <torchbook/sampler.h>
