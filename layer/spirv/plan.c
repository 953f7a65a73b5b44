#include "spirv/plan.h"
