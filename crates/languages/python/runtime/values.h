/* A Ref is one word, and its two low bits say what it is:
 *
 *     00  an object, with a reference that this slot owns
 *     01  an object that is lent: a local, a constant or immortality keeps it alive
 *     10  a float that has no object yet
 *     11  a 62-bit int that has no object yet
 *
 * Compiled code keeps Refs in the slots of CPython's own frames. Before anything else can look at a frame, `sync`
 * turns the ones that CPython would not understand into ordinary references.
 */
#pragma once

#include "versions.h"

enum { DG_LENT = 1, DG_NUMBER = 2, DG_FLOAT_TAG = 2, DG_INT_TAG = 3, DG_TAG_MASK = 3 };

#define DG_LEND(o) ((Ref)(o) | DG_LENT)
#define DG_NONE DG_LEND(Py_None)
#define DG_TRUE DG_LEND(Py_True)
#define DG_FALSE DG_LEND(Py_False)

DG_INLINE bool dg_is_number(Ref v) { return v & DG_NUMBER; }
DG_INLINE bool dg_is_int(Ref v) { return (v & DG_TAG_MASK) == DG_INT_TAG; }
DG_INLINE bool dg_is_float(Ref v) { return (v & DG_TAG_MASK) == DG_FLOAT_TAG; }
DG_INLINE bool dg_is_owned(Ref v) { return !(v & DG_TAG_MASK) && (DG_NULL || v); }
DG_INLINE PyObject *dg_object(Ref v) { return (PyObject *)(v & ~(Ref)DG_LENT); }
DG_INLINE bool dg_has_type(Ref v, PyTypeObject *type) { return !dg_is_number(v) && Py_IS_TYPE(dg_object(v), type); }
DG_INLINE Ref dg_bool(bool truth) { return truth ? DG_TRUE : DG_FALSE; }

DG_INLINE Ref dg_tag_int(int64_t value) { return (Ref)value << 2 | DG_INT_TAG; }
DG_INLINE int64_t dg_untag_int(Ref v) { return (int64_t)v >> 2; }
DG_INLINE bool dg_fits(int64_t value) { return dg_untag_int(dg_tag_int(value)) == value; }

/* Adding this to a double's bits leaves the float tag in bits 61 and 60 for zero, for infinity and for every size from
 * 2^-127 to 2^129. A rotation then moves the tag to the bottom, and no bit is lost. */
#define DG_FLOAT_BIAS ((uint64_t)1 << 59 | (uint64_t)DG_FLOAT_TAG << 60)

/* Fails for the other sizes, and for NaN, whose identity matters to containers. */
DG_INLINE bool dg_tag_float(double value, Ref *v) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits += DG_FLOAT_BIAS;
    *v = bits << 4 | bits >> 60;
    return dg_is_float(*v) && value == value;
}

DG_INLINE double dg_untag_float(Ref v) {
    uint64_t bits = (v >> 4 | v << 60) - DG_FLOAT_BIAS;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Takes over a reference. The 3.14 interpreter expects immortal objects to be marked as lent. */
DG_INLINE Ref dg_steal(PyObject *o) {
#if PY_MINOR_VERSION >= 14
    return PyStackRef_FromPyObjectSteal(o).bits;
#else
    return (Ref)o;
#endif
}

DG_INLINE Ref dg_new_ref(PyObject *o) {
#if PY_MINOR_VERSION >= 14
    return PyStackRef_FromPyObjectNew(o).bits;
#else
    return (Ref)Py_NewRef(o);
#endif
}

/* A copy that lasts as long as the original does. */
DG_INLINE Ref dg_lend(Ref v) { return v | (~v >> 1 & DG_LENT); }

/* A copy that lasts by itself. */
DG_INLINE Ref dg_copy(Ref v) { return dg_is_number(v) ? v : dg_new_ref(dg_object(v)); }

/* The same value, made to last by itself. */
DG_INLINE Ref dg_own(Ref v) { return (v & DG_TAG_MASK) == DG_LENT && v != DG_NULL ? dg_new_ref(dg_object(v)) : v; }

/* Drops a reference, unless it is the last one. */
DG_INLINE bool dg_try_decref(PyObject *o) {
#if PY_MINOR_VERSION == 11
    if (o->ob_refcnt == 1) return false;
    o->ob_refcnt--;
    return true;
#else
    int32_t count = (int32_t)o->ob_refcnt; /* negative when immortal */
    if (count > 1) o->ob_refcnt--;
    return count != 1;
#endif
}

DG_INLINE bool dg_try_release(Ref v) { return !dg_is_owned(v) || dg_try_decref((PyObject *)v); }

/* Python rounds a quotient down, where C rounds it toward zero. */
DG_INLINE bool dg_int_floor_divide(int64_t a, int64_t b, int64_t *result) {
    if (DG_UNLIKELY(b == 0 || b == -1)) return false;
    *result = a / b - (a % b != 0 && (a ^ b) < 0);
    return true;
}

DG_INLINE bool dg_int_remainder(int64_t a, int64_t b, int64_t *result) {
    if (DG_LIKELY(a >= 0 && b > 0)) {
        *result = (uint64_t)a % (uint64_t)b;
        return true;
    }
    if (b == 0 || b == -1) return false;
    *result = a % b + (a % b != 0 && (a ^ b) < 0 ? b : 0);
    return true;
}

DG_INLINE bool dg_int_shift_left(int64_t a, int64_t b, int64_t *result) {
    if ((uint64_t)b > 62) return false;
    *result = (uint64_t)a << b;
    return *result >> b == a;
}

DG_INLINE bool dg_int_shift_right(int64_t a, int64_t b, int64_t *result) {
    *result = a >> ((uint64_t)b > 63 ? 63 : b);
    return b >= 0;
}

/* Whether a double holds this int exactly, as comparing and dividing need. */
DG_INLINE bool dg_is_exact(int64_t value) { return (uint64_t)value + (1ull << 53) <= 1ull << 54; }
