/* The pieces of which generated code is made.
 *
 * A fast path is a row of guards and reads that changes nothing until all of them have passed. When one fails, the
 * same operations are done again by their sites' helpers.
 */
#pragma once

#include "dragoman.h"

static Runtime dg;

#define RUN(n) sites[n].run(ts, f, &sites[n])
#define DO(n)                                                                                                          \
    if (DG_UNLIKELY(RUN(n))) goto failed
#define BRANCH(n, taken)                                                                                               \
    if (DG_UNLIKELY((status = RUN(n)) < 0)) goto failed;                                                               \
    else if (status) goto taken
#define DG_NAMESPACES_OF(o) ((PyFunctionObject *)(o))->func_globals, ((PyFunctionObject *)(o))->func_builtins
#define GUARD(condition, otherwise)                                                                                    \
    if (DG_UNLIKELY(!(condition))) goto otherwise
#define RELEASE(n, top, v)                                                                                             \
    if (DG_UNLIKELY(!dg_try_release(v))) dg.destroy(f, &sites[n], top, (PyObject *)(v))

/* The entry of a function whose sizes are constants, so that its loops unroll. */
DG_INLINE Ref dg_enter(PyThreadState *ts, Ref *arguments, Ref function, Frame *caller, Unit *unit, Body body,
                       uint32_t parameters, uint32_t locals, uint32_t slot_count) {
    PyObject **base = ts->datastack_top;
    ptrdiff_t words = DG_HEADER_WORDS + slot_count;
    int depth_left = DG_DEPTH_LEFT(ts);
    /* The general entry measures the C stack, which is enough to do at every 64th level. */
    if (DG_UNLIKELY(ts->datastack_limit - base <= words || depth_left < 0 || depth_left % 64 == 0 ||
                    dg_was_monitored(unit->code)))
        return dg.enter(ts, arguments, function, caller, unit);
    Frame *f = (Frame *)base;
    Ref *slots = dg_slots(f);
    ts->datastack_top = base + words;
#pragma GCC unroll 32
    for (uint32_t i = 0; i < locals; i++) slots[i] = i < parameters ? arguments[i] : DG_NULL;
    dg_link(ts, f, unit->code, function, caller);
    unit->calls++;

    Ref result = body(ts, f);

    uint32_t released = 0;
    if (DG_UNLIKELY(!result || f->frame_obj || f->f_locals)) goto slowly;
#pragma GCC unroll 32
    for (; released < locals; released++) GUARD(dg_try_release(slots[dg_drop_order(released, locals)]), slowly);
    GUARD(dg_try_release(DG_FUNCTION_REF(f)), slowly);
    DG_CURRENT_FRAME(ts) = f->previous;
    DG_DEPTH_LEFT(ts)++;
    ts->datastack_top = (PyObject **)f;
    return result;
slowly:
    return dg.leave(ts, f, result, caller, released);
}

/* A call whose site remembers a native function that takes exactly these arguments. `base` is where the callee's two
 * slots start, and `version` is 1 if the remembered call passed `self`. */
DG_INLINE int dg_call(PyThreadState *ts, Frame *f, Site *site, uint32_t base, bool is_method) {
    Ref *slots = dg_slots(f) + base;
    Ref function = slots[is_method ? 0 : DG_PLAIN_CALLEE];
    if (DG_UNLIKELY((is_method && slots[1 - DG_PLAIN_CALLEE] == DG_NULL) || site->version != is_method ||
                    !dg_has_type(function, &PyFunction_Type) ||
                    ((PyFunctionObject *)dg_object(function))->func_code != site->object))
        return site->run(ts, f, site);
    dg_locate(f, site, base);
    slots[0] = site->unit->enter(ts, slots + 2 - is_method, dg_own(function), f, site->unit);
    return DG_LIKELY(slots[0] && !dg_tracing(ts)) ? 0 : dg.after_call(ts, f, site, slots);
}

DG_INLINE bool dg_int_in(PyObject *o, int64_t *value) {
    if (DG_UNLIKELY(!PyLong_CheckExact(o))) return false;
    if (DG_LIKELY(dg_is_compact(o))) return *value = dg_compact_value(o), true;
    return (*value = dg.find_wide_int(o)) != INT64_MIN;
}

DG_INLINE bool dg_int_of(Ref v, int64_t *value) {
    if (dg_is_int(v)) return *value = dg_untag_int(v), true;
    return !dg_is_number(v) && dg_int_in(dg_object(v), value);
}

DG_INLINE bool dg_float_in(PyObject *o, double *value) {
    return DG_LIKELY(PyFloat_CheckExact(o)) && (*value = PyFloat_AS_DOUBLE(o), true);
}

DG_INLINE bool dg_float_of(Ref v, double *value) {
    if (dg_is_float(v)) return *value = dg_untag_float(v), true;
    return !dg_is_number(v) && dg_float_in(dg_object(v), value);
}

/* A float, or an int that a float holds exactly. `ints` counts the latter. */
DG_INLINE bool dg_real_in(PyObject *o, double *value, int *ints) {
    if (dg_float_in(o, value)) return true;
    return PyLong_CheckExact(o) && dg_is_compact(o) && (*value = dg_compact_value(o), ++*ints);
}

DG_INLINE bool dg_real_of(Ref v, double *value, int *ints) {
    if (dg_is_float(v)) return *value = dg_untag_float(v), true;
    if (DG_LIKELY(!dg_is_number(v))) return dg_real_in(dg_object(v), value, ints);
    return dg_is_exact(dg_untag_int(v)) && (*value = dg_untag_int(v), ++*ints);
}

DG_INLINE PyObject *dg_value_at(PyObject *dict, uint32_t offset) {
    return *(PyObject **)((char *)((PyDictObject *)dict)->ma_keys + offset);
}

DG_INLINE bool dg_keys_match(Site *site, PyObject *dict) {
    return ((PyDictObject *)dict)->ma_keys->dk_version == site->version;
}

/* A site caches a global, or else a builtin, according to which the compiler expected. */
DG_INLINE PyObject *dg_global(Site *site, PyObject *globals, PyObject *builtins) {
    if (DG_LIKELY(dg_keys_match(site, globals))) return dg_value_at(globals, site->index);
    return dg.find_global(site, globals, builtins);
}

DG_INLINE PyObject *dg_builtin(Site *site, PyObject *globals, PyObject *builtins) {
    if (DG_LIKELY(dg_keys_match(site, globals) && builtins == site->object &&
                  dg_builtins_version(builtins) == site->builtins_version))
        return dg_value_at(builtins, site->index);
    return dg.find_global(site, globals, builtins);
}

/* Where an instance keeps the attribute that a site has cached, or NULL. */
DG_INLINE PyObject **dg_attribute_place(Site *site, PyObject *o) {
    uint32_t version = Py_TYPE(o)->tp_version_tag;
    if (DG_UNLIKELY(version != site->version))
        return version == site->field.version && !site->field.length ? (PyObject **)((char *)o + site->field.offset)
                                                                     : NULL;
    PyDictValues *values = dg_instance_values(o);
    return DG_LIKELY(values) ? &values->values[site->index] : NULL;
}

DG_INLINE PyObject *dg_attribute(Site *site, PyObject *o) {
    PyObject **place = dg_attribute_place(site, o);
    return DG_LIKELY(place && *place) ? *place : dg.find_attribute(site, o);
}

DG_INLINE PyObject *dg_module_attribute(Site *site, PyObject *o) {
    if (DG_LIKELY(PyModule_CheckExact(o) && dg_keys_match(site, ((PyModuleObject *)o)->md_dict)))
        return dg_value_at(((PyModuleObject *)o)->md_dict, site->index);
    return dg.find_attribute(site, o);
}

/* Shared keys only grow, so while their number stands, no instance that uses them hides the method. */
DG_INLINE PyObject *dg_method(Site *site, PyObject *o) {
    if (DG_LIKELY(Py_TYPE(o)->tp_version_tag == site->version &&
                  (!site->keys || (dg_instance_values(o) && site->keys->dk_nentries == site->index))))
        return site->object;
    return dg.find_method(site, o);
}

DG_INLINE bool dg_runs(PyObject *function, Unit *unit) {
    return PyFunction_Check(function) && ((PyFunctionObject *)function)->func_code == (PyObject *)unit->code &&
           !dg_was_monitored(unit->code);
}

DG_INLINE PyObject **dg_list_place(PyObject *o, Ref key) {
    int64_t index;
    if (!PyList_CheckExact(o) || !dg_int_of(key, &index)) return NULL;
    return DG_LIKELY((uint64_t)index < (uint64_t)Py_SIZE(o)) ? &((PyListObject *)o)->ob_item[index] : NULL;
}

DG_INLINE PyObject *dg_item_at(PyObject *o, int64_t index) {
    if (DG_LIKELY(PyList_CheckExact(o) && (uint64_t)index < (uint64_t)Py_SIZE(o))) return PyList_GET_ITEM(o, index);
    return dg_fits(index) ? dg.find_item(o, dg_tag_int(index)) : NULL;
}

DG_INLINE PyObject *dg_item(PyObject *o, Ref key) {
    PyObject **place = dg_list_place(o, key);
    return place ? *place : dg.find_item(o, key);
}

DG_INLINE int64_t dg_length(PyObject *o) {
    if (PyList_CheckExact(o)) return Py_SIZE(o);
    return PyUnicode_CheckExact(o) && PyUnicode_IS_COMPACT(o) ? PyUnicode_GET_LENGTH(o) : dg.find_length(o);
}

/* These give 1, 0, or -1 when only the general operation can tell. */
DG_INLINE int dg_truth_in(PyObject *o) {
    return o == Py_True ? 1 : o == Py_False || o == Py_None ? 0 : dg.find_truth(o);
}

DG_INLINE int dg_truth_of(Ref v) {
    if (dg_is_number(v)) return dg_is_int(v) ? v != dg_tag_int(0) : dg_untag_float(v) != 0;
    return dg_truth_in(dg_object(v));
}

DG_INLINE int dg_equals_text(Ref v, PyObject *text) {
    if (dg_is_number(v)) return 0;
    PyObject *o = dg_object(v);
    if (o == text) return 1;
    if (PyUnicode_CheckExact(o) && PyUnicode_IS_COMPACT_ASCII(o) && PyUnicode_IS_COMPACT_ASCII(text) &&
        (PyUnicode_GET_LENGTH(o) != PyUnicode_GET_LENGTH(text) ||
         *(char *)((PyASCIIObject *)o + 1) != *(char *)((PyASCIIObject *)text + 1)))
        return 0;
    return dg.find_order((Ref)o, (Ref)text, Py_EQ);
}

DG_INLINE int dg_is_instance(Ref v, PyObject *classes) {
    return !dg_is_number(v) && (PyObject *)Py_TYPE(dg_object(v)) == classes ? 1 : dg.find_instance(v, classes);
}

/* The code of a string of one ASCII character, or -1. */
DG_INLINE int dg_character(PyObject *o) {
    bool is_one = PyUnicode_CheckExact(o) && PyUnicode_IS_COMPACT_ASCII(o) && PyUnicode_GET_LENGTH(o) == 1;
    return is_one ? *(char *)((PyASCIIObject *)o + 1) : -1;
}

DG_INLINE bool dg_isdigit(int code) { return (unsigned)code - '0' < 10; }
DG_INLINE bool dg_isupper(int code) { return (unsigned)code - 'A' < 26; }
DG_INLINE bool dg_islower(int code) { return (unsigned)code - 'a' < 26; }
DG_INLINE bool dg_isalpha(int code) { return dg_islower(code | 32); }
DG_INLINE bool dg_isalnum(int code) { return dg_isalpha(code) || dg_isdigit(code); }
DG_INLINE bool dg_isspace(int code) { return (unsigned)code - 9 < 5 || (unsigned)code - 28 < 5; }

/* The items of a tuple or list of this length, or NULL. */
DG_INLINE PyObject **dg_items(PyObject *o, Py_ssize_t length) {
    if (DG_LIKELY(Py_TYPE(o)->tp_iter == PyTuple_Type.tp_iter))
        return Py_SIZE(o) == length ? ((PyTupleObject *)o)->ob_item : NULL;
    return PyList_CheckExact(o) && Py_SIZE(o) == length ? ((PyListObject *)o)->ob_item : NULL;
}

DG_INLINE PyObject **dg_cell(Ref cell) { return &((PyCellObject *)dg_object(cell))->ob_ref; }

DG_INLINE void dg_swap(Ref *a, Ref *b) {
    Ref first = *a;
    *a = *b;
    *b = first;
}

DG_INLINE double dg_from_bits(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

DG_INLINE bool dg_int_power(int64_t a, int64_t b, int64_t *result) {
    return (b == 2 || b == 3) && !__builtin_mul_overflow(a, a, result) &&
           (b == 2 || !__builtin_mul_overflow(*result, a, result));
}

/* The exponent is hidden from the compiler, whose shortcuts could round otherwise than the interpreter's `pow`. */
DG_INLINE bool dg_float_power(double a, volatile double b, double *result) {
    *result = pow(a, b);
    return isfinite(*result);
}

/* Stores a number that arithmetic has just made, in the old one's object if nobody else can see that. */
DG_INLINE bool dg_put_number(PyObject **place, Ref v) {
    PyObject *old = *place;
    if (Py_REFCNT(old) == 1) {
        if (dg_is_float(v) && PyFloat_CheckExact(old)) return ((PyFloatObject *)old)->ob_fval = dg_untag_float(v), true;
        if (dg_is_int(v) && PyLong_CheckExact(old) && dg_is_one_positive_digit(old) &&
            (uint64_t)dg_untag_int(v) - 257 < PyLong_BASE - 257)
            return DG_DIGITS(old)[0] = dg_untag_int(v), true;
    }
    return dg.put(place, v, NULL, 0);
}

DG_INLINE bool dg_put(PyObject **place, Ref v, Frame *f, uint32_t top) {
    if (dg_is_number(v) || !dg_try_decref(*place)) return dg.put(place, v, f, top);
    *place = Py_NewRef(dg_object(v));
    return true;
}

DG_INLINE bool dg_next_in_range(Ref iterator, Ref *item) {
    int64_t value;
    PyObject *o = dg_object(iterator);
    if (!Py_IS_TYPE(o, &PyRangeIter_Type) || !dg_range_step((RangeIterator *)o, &value)) return false;
    *item = dg_tag_int(value);
    return true;
}

DG_INLINE bool dg_next_in_list(Ref iterator, Ref *item) {
    SequenceIterator *o = (SequenceIterator *)dg_object(iterator);
    if (!Py_IS_TYPE(o, &PyListIter_Type) || !o->sequence || (size_t)o->index >= (size_t)Py_SIZE(o->sequence))
        return false;
    *item = dg_new_ref(PyList_GET_ITEM(o->sequence, o->index++));
    return true;
}

DG_INLINE ptrdiff_t dg_resume_point(Frame *f) {
    return DG_IP(f) + DG_IP_LAG - _PyCode_CODE((PyCodeObject *)dg_object(DG_CODE_REF(f)));
}
