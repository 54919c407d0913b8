// Found only when LLVM has no header of this name.
#pragma once
#include <llvm/Plugins/PassPlugin.h>
