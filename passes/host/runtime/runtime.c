// The host runtime. The plugin holds it as bitcode, and links what a module calls into that module.
// What is not `static` exists once in each program or shared library.
#include "mailbox.h"
#include "spin.h"
#include "wait.h"
