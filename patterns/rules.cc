#include "patterns/rules.h"
