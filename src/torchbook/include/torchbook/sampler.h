#pragma once

#include <torchbook/state.h>
