/* The differences between CPython 3.11, 3.12, 3.13 and 3.14 that generated code can see. */
#pragma once

#define Py_BUILD_CORE_MODULE 1
#define NDEBUG 1
#include <Python.h>

#include <internal/pycore_code.h>
#include <internal/pycore_dict.h>
#include <internal/pycore_frame.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_moduleobject.h>
#include <stdbool.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#endif

#define DG_INLINE static inline __attribute__((always_inline, unused))
#define DG_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define DG_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

typedef _PyInterpreterFrame Frame;

/* A value in a frame's slot: see values.h. */
typedef uintptr_t Ref;

DG_INLINE Ref *dg_slots(Frame *f) { return (Ref *)f->localsplus; }

#if PY_MINOR_VERSION == 11
#define DG_DEPTH_LEFT(ts) ((ts)->recursion_remaining)
#define DG_FUNCTION_FIELD f_func
#else
#define DG_DEPTH_LEFT(ts) ((ts)->py_recursion_remaining)
#define DG_FUNCTION_FIELD f_funcobj
#endif

#if PY_MINOR_VERSION <= 12
#define DG_CURRENT_FRAME(ts) ((ts)->cframe->current_frame)
#define DG_CODE_FIELD f_code
#define DG_IP(f) ((f)->prev_instr)
/* A frame that is not running points this far before its next instruction. */
#define DG_IP_LAG 1
/* Which of the two slots under a call's arguments holds the callee when there is no `self`. */
#define DG_PLAIN_CALLEE 1
DG_INLINE bool dg_interrupted(PyThreadState *ts) { return *(volatile int *)&ts->interp->ceval.eval_breaker; }
#else
#define DG_CURRENT_FRAME(ts) ((ts)->current_frame)
#define DG_CODE_FIELD f_executable
#define DG_IP(f) ((f)->instr_ptr)
#define DG_IP_LAG 0
#define DG_PLAIN_CALLEE 0
DG_INLINE bool dg_interrupted(PyThreadState *ts) { return *(volatile uintptr_t *)&ts->eval_breaker & 0xff; }
#endif

#define DG_CODE_REF(f) (*(Ref *)&(f)->DG_CODE_FIELD)
#define DG_FUNCTION_REF(f) (*(Ref *)&(f)->DG_FUNCTION_FIELD)

/* The top of a frame is the number of its slots that are in use: the locals, then the value stack. */
#if PY_MINOR_VERSION <= 13
#define DG_NULL ((Ref)0)
DG_INLINE void dg_set_top(Frame *f, uint32_t top) { f->stacktop = top; }
DG_INLINE uint32_t dg_top(Frame *f) { return f->stacktop; }
#else
#define DG_NULL ((Ref)1)
DG_INLINE void dg_set_top(Frame *f, uint32_t top) { f->stackpointer = f->localsplus + top; }
DG_INLINE uint32_t dg_top(Frame *f) { return f->stackpointer - f->localsplus; }
#endif

/* The place of the `i`th of `count` locals or operands to be dropped. Finalizers can see the order. */
DG_INLINE uint32_t dg_drop_order(uint32_t i, uint32_t count) { return PY_MINOR_VERSION >= 14 ? count - 1 - i : i; }

/* Our own flags for a frame live in the padding before its slots. */
#define DG_FLAGS(f) (((uint8_t *)(f)->localsplus)[-1])
_Static_assert(offsetof(Frame, owner) + 1 < offsetof(Frame, localsplus), "a frame has no spare byte");
_Static_assert(sizeof(Ref) == 8 && PyLong_SHIFT == 30, "Dragoman needs a 64-bit interpreter");
#define DG_HEADER_WORDS (offsetof(Frame, localsplus) / sizeof(Ref))

/* Whether `sys.monitoring` has ever instrumented this code. */
DG_INLINE bool dg_was_monitored(PyCodeObject *code) {
#if PY_MINOR_VERSION == 11
    (void)code;
    return false;
#else
    return code->_co_monitoring != NULL;
#endif
}

/* Whether a tracer, a profiler or a monitoring tool wants events, which only the interpreter sends. */
DG_INLINE bool dg_tracing(PyThreadState *ts) {
#if PY_MINOR_VERSION == 11
    return ts->cframe->use_tracing;
#else
    const uint8_t *tools = ts->interp->monitors.tools;
    _Static_assert(sizeof ts->interp->monitors.tools <= 16, "two words must cover the events");
    uint64_t first, last;
    memcpy(&first, tools, 8);
    memcpy(&last, tools + sizeof ts->interp->monitors.tools - 8, 8);
    return first | last;
#endif
}

/* An int's digits, and their count with the int's sign. */
#if PY_MINOR_VERSION == 11
#define DG_DIGITS(o) (((PyLongObject *)(o))->ob_digit)
DG_INLINE int64_t dg_signed_size(PyObject *o) { return Py_SIZE(o); }
DG_INLINE bool dg_is_compact(PyObject *o) { return (uint64_t)(Py_SIZE(o) + 1) < 3; }
DG_INLINE int64_t dg_compact_value(PyObject *o) { return Py_SIZE(o) * (int64_t)DG_DIGITS(o)[0]; }
DG_INLINE bool dg_is_one_positive_digit(PyObject *o) { return Py_SIZE(o) == 1; }
DG_INLINE void dg_set_size(PyObject *o, bool negative, int64_t size) { Py_SET_SIZE(o, negative ? -size : size); }
#else
#define DG_DIGITS(o) (((PyLongObject *)(o))->long_value.ob_digit)
#define DG_LONG_TAG(o) (((PyLongObject *)(o))->long_value.lv_tag)
DG_INLINE int64_t dg_signed_size(PyObject *o) { return (1 - (int64_t)(DG_LONG_TAG(o) & 3)) * (DG_LONG_TAG(o) >> 3); }
DG_INLINE bool dg_is_compact(PyObject *o) { return DG_LONG_TAG(o) < 16; }
DG_INLINE int64_t dg_compact_value(PyObject *o) { return (1 - (int64_t)(DG_LONG_TAG(o) & 3)) * DG_DIGITS(o)[0]; }
DG_INLINE bool dg_is_one_positive_digit(PyObject *o) { return DG_LONG_TAG(o) == 8; }
DG_INLINE void dg_set_size(PyObject *o, bool negative, int64_t size) { DG_LONG_TAG(o) = size << 3 | negative << 1; }
#endif

/* The attributes of an instance whose class shares its keys, or NULL once they have moved into a dict. */
DG_INLINE PyDictValues *dg_instance_values(PyObject *o) {
#if PY_MINOR_VERSION == 11
    return ((PyDictValues **)o)[-4];
#elif PY_MINOR_VERSION == 12
    uintptr_t word = ((uintptr_t *)o)[-3];
    return word & 1 ? (PyDictValues *)(word + 1) : NULL;
#else
    PyDictValues *values = (PyDictValues *)((char *)o + Py_TYPE(o)->tp_basicsize);
    return values->valid ? values : NULL;
#endif
}

/* Changes whenever a name is added to the builtins or removed. On 3.11 only the interpreter can number their keys. */
DG_INLINE uint64_t dg_builtins_version(PyObject *builtins) {
#if PY_MINOR_VERSION == 11
    return ((PyDictObject *)builtins)->ma_version_tag;
#else
    return ((PyDictObject *)builtins)->ma_keys->dk_version;
#endif
}

/* Layouts that no header gives on every version. `layouts_hold` tests them at import. */
typedef struct {
    PyObject_HEAD
#if PY_MINOR_VERSION == 11
        long index;
#endif
    long start, step, length;
} RangeIterator;

typedef struct {
    PyObject_HEAD Py_ssize_t index;
    PyObject *sequence;
} SequenceIterator;

DG_INLINE bool dg_range_step(RangeIterator *range, int64_t *value) {
#if PY_MINOR_VERSION == 11
    *value = range->start + (uint64_t)range->index * range->step;
    if (range->index >= range->length) return false;
#else
    *value = range->start;
    if (range->length <= 0) return false;
#endif
    /* Only 62 bits fit in a Ref. */
    if ((int64_t)((uint64_t)*value << 2) >> 2 != *value) return false;
#if PY_MINOR_VERSION == 11
    range->index++;
#else
    range->start += range->step;
    range->length--;
#endif
    return true;
}
