/* The runtime, as one translation unit. Each part uses only the parts before it. */

#include "dragoman.h"

#include <frameobject.h>
#include <internal/pycore_ceval.h>
#include <internal/pycore_list.h>
#include <internal/pycore_long.h>
#include <internal/pycore_object.h>
#include <internal/pycore_pyerrors.h>
#include <internal/pycore_pymem.h>
#include <internal/pycore_runtime.h>
#include <internal/pycore_unicodeobject.h>
#include <marshal.h>
#include <opcode.h>
#include <structmember.h>
#if PY_MINOR_VERSION >= 13
#include <internal/pycore_genobject.h>
#include <internal/pycore_intrinsics.h>
#include <internal/pycore_setobject.h>
#endif
#ifndef _WIN32
#include <pthread.h>
#endif

#define OPERATION(name) static int op_##name(PyThreadState *ts, Frame *f, Site *site)
#define HELPER(name) static int name(PyThreadState *ts, Frame *f, Site *site)
#define COLD static __attribute__((cold, noinline))
#define OUTLINED static __attribute__((noinline))

#define DECLARE_OPERATION(name) OPERATION(name);
DG_OPERATIONS(DECLARE_OPERATION)

static Runtime runtime;

// clang-format off
#include "units.h"
#include "boxes.h"
#include "operands.h"
#include "consult.h"
#include "frames.h"
#include "binding.h"
#include "lookup.h"
#include "members.h"
#include "instances.h"
#include "variables.h"
#include "attributes.h"
#include "operators.h"
#include "items.h"
#include "builders.h"
#include "generators.h"
#include "iteration.h"
#include "entries.h"
#include "heaps.h"
#include "records.h"
#include "calls.h"
#include "exceptions.h"
#include "patterns.h"
#include "startup.h"
// clang-format on
