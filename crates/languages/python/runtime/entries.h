/* The ways in which CPython comes into native code: a function's vectorcall, and the frame evaluation hook. */

static PyObject *native_vectorcall(PyObject *function, PyObject *const *arguments, size_t flagged_count,
                                   PyObject *keywords) {
    PyThreadState *ts = PyThreadState_GetUnchecked();
    Unit *unit = unit_of_function(function);
    Arguments given = {NULL, PyVectorcall_NARGS(flagged_count), keywords};
    uint32_t total = given.count + keyword_count(given);
    if (!unit || total > MOST_PARAMETERS) return stock_vectorcall(function, arguments, flagged_count, keywords);
    Ref lent[MOST_PARAMETERS], bound[MOST_PARAMETERS];
    for (uint32_t i = 0; i < total; i++) lent[i] = DG_LEND(arguments[i]);
    given.values = lent;
    bool is_exact = unit->is_plain && given.count == unit->parameters && !keywords;
    if (!is_exact && !bind_arguments(function, unit, given, NULL, bound))
        return stock_vectorcall(function, arguments, flagged_count, keywords);
    /* A caller in C may have borrowed an argument from a container that the function changes. */
    Ref *parameters = is_exact ? lent : bound;
    for (uint32_t i = 0; i < unit->parameters; i++) parameters[i] = dg_own(parameters[i]);
    Entry entry = is_too_deep(ts) || dg_tracing(ts) ? enter : unit->enter;
    return export(entry(ts, parameters, dg_new_ref(function), NULL, unit));
}

/* From 3.12 on the hook is set only on the way to a module's or a class's body, which no function field leads to. */
static void arm_hook(PyThreadState *ts) {
    if (!ts->interp->eval_frame) ts->interp->eval_frame = evaluate_frame;
}

static bool keeps_hook;

static void disarm_hook(PyThreadState *ts) {
    if (!keeps_hook && ts->interp->eval_frame == evaluate_frame) ts->interp->eval_frame = NULL;
}

/* Runs a frame that the interpreter has built. */
OUTLINED PyObject *adopt_frame(PyThreadState *ts, Frame *f, Unit *unit, int throwing) {
    if (!(unit->code->co_flags & CO_OPTIMIZED)) disarm_hook(ts);
    bool is_deep = is_too_deep(ts), is_traced = is_watched(ts, unit->code);
    bool is_generator = f->owner == FRAME_OWNED_BY_GENERATOR;
    if (is_deep || is_traced) handed_back[is_deep ? FOR_DEPTH : FOR_TRACING]++;
    if (is_deep || is_traced || throwing || (is_generator && PY_MINOR_VERSION >= 12)) return interpret(ts, f, throwing);
    link_frame(ts, f, NULL);
    unit->calls++;
    Ref result = unit->body(ts, f);
    if (is_generator && generator_of(f)->gi_frame_state != FRAME_EXECUTING) return unlink_frame(ts, f), export(result);
    /* On 3.11 the caller clears the frame, whoever owns it. */
    if (PY_MINOR_VERSION == 11) return export(end_generator_frame(ts, f, result));
    release(NULL, DG_CODE_REF(f));
    return export(leave_in_full(ts, f, result));
}

static PyObject *evaluate_frame(PyThreadState *ts, Frame *f, int throwing) {
    Unit *unit = unit_of(code_of(f));
    return unit ? adopt_frame(ts, f, unit, throwing) : interpret(ts, f, throwing);
}

static void set_function_attribute(PyFunctionObject *function, uint32_t flag, PyObject *value) {
    if (flag == 1) function->func_defaults = value;
    if (flag == 2) function->func_kwdefaults = value;
    if (flag == 4) function->func_annotations = value;
    if (flag == 8) function->func_closure = value;
#if PY_MINOR_VERSION >= 14
    if (flag == 16) function->func_annotate = value;
#endif
}

/* Under the code lies one operand for each bit of the argument. */
OPERATION(make_function) {
    Ref *end = locate_to_allocate(ts, f, site), *slot = end - 1;
    PyCodeObject *code = (PyCodeObject *)OPERAND(1);
#if PY_MINOR_VERSION >= 12
    if (ts->interp->active_func_watchers) sync_frames(f);
#endif
    PyFunctionObject *function = (PyFunctionObject *)PyFunction_New((PyObject *)code, f->f_globals);
    if (!function) return DG_FAILED;
    if (attached_unit(code) && code->co_flags & CO_OPTIMIZED) function->vectorcall = native_vectorcall;
    drop(f, end, 1);
    for (uint32_t flag = 8; flag; flag >>= 1)
        if (site->argument & flag) set_function_attribute(function, flag, take(f, --slot));
    *slot = (Ref)function;
    return 0;
}

OPERATION(set_function_attribute) {
    Ref *end = locate(f, site);
    set_function_attribute((PyFunctionObject *)OPERAND(1), site->argument, take(f, end - 2));
    end[-2] = end[-1];
    return 0;
}
