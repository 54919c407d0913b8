// The host runtime. The plugin holds it as bitcode, and links what a module calls into that module.
// Each program and shared library has one copy. The first to start serves the process: see service.h.
#include "card.h"
#include "fill.h"
#include "install.h"
#include "mailbox.h"
#include "observers.h"
#include "spin.h"
#include "strided.h"
#include "tasks.h"
