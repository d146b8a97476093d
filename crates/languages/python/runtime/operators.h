/* Arithmetic, comparison and truth. */

enum { INPLACE = NB_INPLACE_ADD - NB_ADD };

static PyObject *power(PyObject *a, PyObject *b) { return PyNumber_Power(a, b, Py_None); }
static PyObject *power_in_place(PyObject *a, PyObject *b) { return PyNumber_InPlacePower(a, b, Py_None); }

/* In the order of BINARY_OP's argument. */
static const binaryfunc binary_operators[] = {
    PyNumber_Add,
    PyNumber_And,
    PyNumber_FloorDivide,
    PyNumber_Lshift,
    PyNumber_MatrixMultiply,
    PyNumber_Multiply,
    PyNumber_Remainder,
    PyNumber_Or,
    power,
    PyNumber_Rshift,
    PyNumber_Subtract,
    PyNumber_TrueDivide,
    PyNumber_Xor,
    PyNumber_InPlaceAdd,
    PyNumber_InPlaceAnd,
    PyNumber_InPlaceFloorDivide,
    PyNumber_InPlaceLshift,
    PyNumber_InPlaceMatrixMultiply,
    PyNumber_InPlaceMultiply,
    PyNumber_InPlaceRemainder,
    PyNumber_InPlaceOr,
    power_in_place,
    PyNumber_InPlaceRshift,
    PyNumber_InPlaceSubtract,
    PyNumber_InPlaceTrueDivide,
    PyNumber_InPlaceXor,
};

DG_INLINE bool compute_ints(int operation, int64_t a, int64_t b, int64_t *result) {
    switch (operation) {
    case NB_ADD: return !__builtin_add_overflow(a, b, result);
    case NB_SUBTRACT: return !__builtin_sub_overflow(a, b, result);
    case NB_MULTIPLY: return !__builtin_mul_overflow(a, b, result);
    case NB_FLOOR_DIVIDE: return dg_int_floor_divide(a, b, result);
    case NB_REMAINDER: return dg_int_remainder(a, b, result);
    case NB_LSHIFT: return dg_int_shift_left(a, b, result);
    case NB_RSHIFT: return dg_int_shift_right(a, b, result);
    case NB_AND: return *result = a & b, true;
    case NB_OR: return *result = a | b, true;
    case NB_XOR: return *result = a ^ b, true;
    default: return false;
    }
}

DG_INLINE bool compute_floats(int operation, double a, double b, double *result) {
    switch (operation) {
    case NB_ADD: return *result = a + b, true;
    case NB_SUBTRACT: return *result = a - b, true;
    case NB_MULTIPLY: return *result = a * b, true;
    case NB_TRUE_DIVIDE: return b != 0 && (*result = a / b, true);
    default: return false;
    }
}

/* `text += more` grows the string in place if the variable's reference is the only one, so a loop of them is linear. */
static int concatenate(Frame *f, Site *site, Ref *end) {
    uint32_t target = site->argument >> 8;
    PyObject *text = OPERAND(2), *more = OPERAND(1);
    Ref *variable = target ? &dg_slots(f)[target - 1] : NULL;
    if (variable && *variable == (Ref)text && text != more) {
        replace_slot(f, end - 2, *variable);
        *variable = DG_NULL;
    }
    text = take(f, end - 2);
    PyUnicode_Append(&text, more);
    return text ? give(f, end, 2, dg_steal(text)) : DG_FAILED;
}

/* Calls the left operand's own method, if that is compiled and the right operand has no say. Gives DECLINED otherwise.
 */
static int call_operator(PyThreadState *ts, Frame *f, Site *site, Ref *end, int operation) {
    static const char *const symbols[] = {
        [NB_ADD] = "+", [NB_SUBTRACT] = "-", [NB_MULTIPLY] = "*", [NB_TRUE_DIVIDE] = "/"};
    PyObject *const methods[] = {[NB_ADD] = names.__add__,
                                 [NB_SUBTRACT] = names.__sub__,
                                 [NB_MULTIPLY] = names.__mul__,
                                 [NB_TRUE_DIVIDE] = names.__truediv__};
    if (operation > NB_TRUE_DIVIDE || !methods[operation] || dg_is_number(end[-2])) return DECLINED;
    PyTypeObject *type = Py_TYPE(OPERAND(2));
    bool is_with_number = dg_is_number(end[-1]) || PyFloat_CheckExact(OPERAND(1)) || PyLong_CheckExact(OPERAND(1));
    /* A built-in base, such as int or list, could still give a meaning to what the method refuses. */
    if (type->tp_new != PyBaseObject_Type.tp_new || (!is_with_number && !Py_IS_TYPE(OPERAND(1), type))) return DECLINED;
    PyObject *method = member_of(type, methods[operation])->descriptor;
    Unit *unit = unit_taking(method, 2);
    if (!unit) return DECLINED;
    Ref result = call_special(ts, f, unit, method, end[-2], end[-1]);
    if ((result | DG_LENT) == DG_LEND(Py_NotImplemented)) {
        release(f, result);
        sync_frames(f);
        return finish(ts, f, site, 2,
                      PyErr_Format(PyExc_TypeError, "unsupported operand type(s) for %s: '%.100s' and '%.100s'",
                                   symbols[operation], Py_TYPE(OPERAND(2))->tp_name, Py_TYPE(OPERAND(1))->tp_name));
    }
    return finish_special(ts, f, site, end, result);
}

/* The argument is the operator, and above it 1 + the local that the result will be stored in. */
OPERATION(binary) {
    Ref *end = locate(f, site), a = end[-2], b = end[-1];
    int written = site->argument & 0xff, operation = written >= INPLACE ? written - INPLACE : written;
    int64_t i, j, whole;
    double x, y, real;
    bool are_ints = as_int(a, &i) && as_int(b, &j);
    if (are_ints && compute_ints(operation, i, j, &whole)) return give(f, end, 2, int_ref(whole));
    if ((!are_ints || operation == NB_TRUE_DIVIDE) && as_real(a, &x) && as_real(b, &y) &&
        compute_floats(operation, x, y, &real))
        return give(f, end, 2, float_ref(real));
    if (operation == NB_ADD && is_text(a) && is_text(b)) return concatenate(f, site, end);
    int outcome = call_operator(ts, f, site, end, written);
    if (outcome != DECLINED) return outcome;
    sync_frames(f);
    return finish_binary(ts, f, site, binary_operators[written](OPERAND(2), OPERAND(1)));
}

OPERATION(unary) {
    static const unaryfunc operators[] = {PyNumber_Negative, PyNumber_Positive, PyNumber_Invert};
    Ref *end = escape(f, site);
    return finish(ts, f, site, 1, operators[site->argument](OPERAND(1)));
}

/* The truth of the top operand, or -1 after an error. */
DG_INLINE int truth_of_top(Frame *f, Ref *end) {
    Ref v = end[-1];
    if (dg_is_number(v)) return dg_is_int(v) ? v != dg_tag_int(0) : dg_untag_float(v) != 0;
    PyObject *o = dg_object(v);
    int truth = o == Py_True ? 1 : o == Py_False ? 0 : find_truth(o);
    if (DG_LIKELY(truth >= 0)) return truth;
    sync_frames(f);
    return PyObject_IsTrue(o);
}

DG_INLINE int give_truth(Frame *f, Ref *end, uint32_t count, int truth, bool negated) {
    if (truth < 0) return drop(f, end, count), DG_FAILED;
    return give(f, end, count, dg_bool(truth != negated));
}

OPERATION(not) {
    Ref *end = locate(f, site);
    return give_truth(f, end, 1, truth_of_top(f, end), true);
}

OPERATION(to_bool) {
    Ref *end = locate(f, site);
    return give_truth(f, end, 1, truth_of_top(f, end), false);
}

/* The argument says whether to keep the operand. */
OPERATION(test) {
    Ref *end = locate(f, site);
    int truth = truth_of_top(f, end);
    if (!site->argument) drop(f, end, 1);
    return truth;
}

OPERATION(test_none) {
    Ref *end = locate(f, site);
    bool is_none = (end[-1] | DG_LENT) == DG_NONE;
    drop(f, end, 1);
    return is_none;
}

/* The argument is the comparison, with a bit above it that asks for a bool. */
OPERATION(compare) {
    Ref *end = locate(f, site);
    int comparison = site->argument & 7, truth = find_order(end[-2], end[-1], comparison);
    if (truth >= 0) return give(f, end, 2, dg_bool(truth));
    sync_frames(f);
    PyObject *result = PyObject_RichCompare(OPERAND(2), OPERAND(1), comparison);
    if (result && site->argument & 8 && !PyBool_Check(result)) {
        drop(f, end, 2);
        truth = PyObject_IsTrue(result);
        Py_SETREF(result, new_bool(truth));
    }
    return finish(ts, f, site, 2, result);
}

OPERATION(is) {
    Ref *end = locate(f, site);
    return give_truth(f, end, 2, boxed(f, end - 2) == boxed(f, end - 1), site->argument);
}

OPERATION(contains) {
    Ref *end = locate(f, site);
    int truth = find_membership(end[-2], boxed(f, end - 1));
    if (truth >= 0) return give_truth(f, end, 2, truth, site->argument);
    sync_frames(f);
    truth = PySequence_Contains(OPERAND(1), OPERAND(2));
    return finish(ts, f, site, 2, new_bool(truth < 0 ? truth : truth != (int)site->argument));
}
