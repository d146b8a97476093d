/* Raising, unwinding, handlers and `with`. */

typedef struct {
    uint32_t target, depth;
    bool wants_offset;
} Handler;

static uint32_t read_varint(const uint8_t **next) {
    uint32_t value = 0;
    do value = value << 6 | (**next & 63);
    while (*(*next)++ & 64);
    return value;
}

static bool find_handler(PyCodeObject *code, uint32_t offset, Handler *handler) {
    const uint8_t *next = (uint8_t *)PyBytes_AS_STRING(code->co_exceptiontable);
    for (const uint8_t *end = next + PyBytes_GET_SIZE(code->co_exceptiontable); next < end;) {
        uint32_t start = read_varint(&next), length = read_varint(&next), target = read_varint(&next),
                 depth = read_varint(&next);
        if (offset < start) break;
        if (offset < start + length) return *handler = (Handler){target, depth >> 1, depth & 1}, true;
    }
    return false;
}

/* A tracer that was started below this frame learns of the exception, though it cannot have the frame yet. */
COLD void tell_tracer(PyThreadState *ts, int event) {
    PyFrameObject *frame = ts->c_tracefunc && !ts->tracing ? PyEval_GetFrame() : NULL;
    if (!frame) return;
    PyObject *error = take_exception(), *traceback = PyException_GetTraceback(error);
    PyObject *argument =
        event == PyTrace_EXCEPTION ? PyTuple_Pack(3, Py_TYPE(error), error, traceback ? traceback : Py_None) : NULL;
    PyThreadState_EnterTracing(ts);
    int status = ts->c_tracefunc(ts->c_traceobj, frame, event, argument);
    PyThreadState_LeaveTracing(ts);
    Py_XDECREF(argument);
    Py_XDECREF(traceback);
    if (status == 0) restore_exception(error);
    else Py_DECREF(error);
}

/* Empties the stack of a synced frame down to the handler of `offset`. Gives the handler's offset, or -1. */
static int jump_to_handler(PyThreadState *ts, Frame *f, uint32_t offset) {
    PyCodeObject *code = code_of(f);
    Handler handler = {0};
    bool is_caught = find_handler(code, offset, &handler);
    Ref *slots = dg_slots(f), *base = slots + code->co_nlocalsplus + handler.depth;
    for (Ref *slot = slots + dg_top(f); slot > base;) replace_slot(f, --slot, DG_NULL);
    dg_set_top(f, base - slots);
    if (!is_caught) {
        if (DG_UNLIKELY(dg_tracing(ts))) tell_tracer(ts, PyTrace_RETURN);
        return -1;
    }
    /* The handler may assign to a local that has lent its value. */
    for (Ref *slot = slots + code->co_nlocalsplus; slot < base; slot++) *slot = dg_own(*slot);
    if (handler.wants_offset) *base++ = dg_tag_int(DG_IP(f) - _PyCode_CODE(code));
    *base = dg_steal(take_exception());
    return handler.target;
}

static int unwind(PyThreadState *ts, Frame *f) {
    if (DG_FLAGS(f) & DG_HANDED_BACK) return -1;
    sync_frames(f);
    if (!PyErr_Occurred()) PyErr_SetString(PyExc_SystemError, "error return without exception set");
    ptrdiff_t offset = DG_IP(f) - _PyCode_CODE(code_of(f));
    bool has_begun = f->owner == FRAME_OWNED_BY_GENERATOR || offset >= code_of(f)->_co_firsttraceable;
    PyFrameObject *frame = has_begun ? PyEval_GetFrame() : NULL;
    if (frame) PyTraceBack_Here(frame);
    if (DG_UNLIKELY(dg_tracing(ts))) tell_tracer(ts, PyTrace_EXCEPTION);
    return jump_to_handler(ts, f, offset);
}

/* Begins a handler, where a tracer that has been started meanwhile can have the frame. */
OPERATION(catch) {
    return is_watched(ts, code_of(f)) ? hand_back(f, site, site->info->start, site->top, FOR_TRACING) : 0;
}

static PyObject *instantiate(PyObject *o, const char *complaint) {
    if (PyExceptionInstance_Check(o)) return Py_NewRef(o);
    if (!PyExceptionClass_Check(o))
        return PyErr_Format(PyExc_TypeError, "%s must derive from BaseException", complaint);
    PyObject *instance = PyObject_CallNoArgs(o);
    if (!instance || PyExceptionInstance_Check(instance)) return instance;
    PyErr_Format(PyExc_TypeError, "calling %R should have returned an instance of BaseException, not %R", o,
                 Py_TYPE(instance));
    Py_DECREF(instance);
    return NULL;
}

static void raise_from(PyObject *raised, PyObject *cause) {
    PyObject *error = instantiate(raised, "exceptions");
    if (!error) return;
    PyObject *fixed_cause = cause && cause != Py_None ? instantiate(cause, "exception causes") : NULL;
    if (fixed_cause || cause == Py_None) PyException_SetCause(error, fixed_cause);
    if (!PyErr_Occurred()) PyErr_SetObject(PyExceptionClass_Check(raised) ? raised : (PyObject *)Py_TYPE(error), error);
    Py_DECREF(error);
}

/* This and `reraise` give the offset of the handler, as `unwind` does. */
OPERATION(raise) {
    Ref *end = escape(f, site);
    int count = site->argument;
    if (count > 0) {
        raise_from(OPERAND(count), count == 2 ? OPERAND(1) : NULL);
        drop(f, end, count);
        return unwind(ts, f);
    }
    PyObject *handled = PyErr_GetHandledException();
    if (handled) return restore_exception(handled), jump_to_handler(ts, f, site->info->offset);
    PyErr_SetString(PyExc_RuntimeError, "No active exception to reraise");
    return unwind(ts, f);
}

/* The argument says how far under the exception lies the offset at which it was first raised, or is 0. */
OPERATION(reraise) {
    Ref *end = escape(f, site);
    int64_t offset;
    if (site->argument && as_int(*(end - 1 - site->argument), &offset)) DG_IP(f) = _PyCode_CODE(code_of(f)) + offset;
    restore_exception(take(f, end - 1));
    return jump_to_handler(ts, f, site->info->offset);
}

OPERATION(push_exception) {
    Ref *end = locate(f, site);
    PyObject *previous = ts->exc_info->exc_value;
    ts->exc_info->exc_value = Py_NewRef(OPERAND(1));
    end[0] = end[-1];
    end[-1] = previous ? dg_steal(previous) : DG_NONE;
    return 0;
}

OPERATION(pop_exception) {
    PyObject *previous = take(f, locate(f, site) - 1), *handled = ts->exc_info->exc_value;
    if (PY_MINOR_VERSION >= 13 && previous == Py_None) previous = NULL;
    ts->exc_info->exc_value = previous;
    if (handled) release(f, (Ref)handled);
    return 0;
}

static bool names_exceptions(PyObject *classes) {
    if (!PyTuple_Check(classes)) return PyExceptionClass_Check(classes);
    for (Py_ssize_t i = 0; i < Py_SIZE(classes); i++)
        if (!PyExceptionClass_Check(PyTuple_GET_ITEM(classes, i))) return false;
    return true;
}

OPERATION(match_exception) {
    Ref *end = locate(f, site);
    if (!names_exceptions(boxed(f, end - 1))) return consult(ts, f, site, 2, 2);
    return give(f, end, 1, dg_bool(PyErr_GivenExceptionMatches(OPERAND(2), OPERAND(1))));
}

OPERATION(match_exception_group) {
    if (consult(ts, f, site, 2, 2)) return DG_FAILED;
    Ref *end = dg_slots(f) + site->top;
    /* Some versions give the group that they wrap around a lone exception a traceback, which now names the stub. */
    PyObject *traceback = OPERAND(1) == Py_None ? NULL : PyException_GetTraceback(OPERAND(1));
    if (!traceback) return 0;
    PyCodeObject *code = PyFrame_GetCode(((PyTracebackObject *)traceback)->tb_frame);
    bool names_stub = PyBytes_GET_SIZE(code->co_linetable) == 0 && code->co_names == code_of(f)->co_names;
    Py_DECREF(code);
    Py_DECREF(traceback);
    PyFrameObject *frame = names_stub ? PyEval_GetFrame() : NULL;
    if (!frame) return 0;
    traceback = PyObject_CallFunction((PyObject *)&PyTraceBack_Type, "OOii", Py_None, frame, PyFrame_GetLasti(frame),
                                      PyFrame_GetLineNumber(frame));
    int status = traceback ? PyException_SetTraceback(OPERAND(1), traceback) : -1;
    Py_XDECREF(traceback);
    return status;
}

OPERATION(ends_async_for) {
    return PyErr_GivenExceptionMatches(dg_object(dg_slots(f)[site->top - 1]), PyExc_StopAsyncIteration);
}

/* Replaces a context manager with its exit method and the result of entering it. The argument is 2 for `async with`. */
OPERATION(enter_context) {
    Ref *end = escape(f, site);
    PyObject *manager = OPERAND(1),
             *on_entry = member_of(Py_TYPE(manager), context_method_name(site->argument))->descriptor;
    PyObject *on_exit = member_of(Py_TYPE(manager), context_method_name(site->argument + 1))->descriptor;
    if (!on_entry || !on_exit) return consult(ts, f, site, 1, 2);
    bool takes_self = PyFunction_Check(on_entry);
    Py_INCREF(on_exit);
    on_entry = takes_self ? Py_NewRef(on_entry) : bind_special(on_entry, manager);
    Py_SETREF(on_exit, on_entry ? bind_special(on_exit, manager) : NULL);
    if (!on_exit) return Py_XDECREF(on_entry), DG_FAILED;
    end[0] = end[-1];
    end[-1] = dg_steal(on_exit);
    dg_set_top(f, site->top + 1);
    if (!takes_self) drop(f, end + 1, 1);
    *end = call_value(ts, f, dg_steal(on_entry), (Arguments){end, takes_self, NULL});
    dg_set_top(f, site->top);
    return after_call(ts, f, site, end);
}

/* Calls the exit method with the exception on top. Between them lie an offset and the exception handled before. */
OPERATION(exit_context) {
    Ref *end = escape(f, site);
    enum { METHOD_SLOTS = PY_MINOR_VERSION >= 14 ? 2 : 1 };
    PyObject *error = OPERAND(1), *traceback = PyException_GetTraceback(error),
             *self = METHOD_SLOTS == 2 ? OPERAND(4) : NULL;
    PyObject *arguments[] = {self, (PyObject *)Py_TYPE(error), error, traceback ? traceback : Py_None};
    PyObject *result = PyObject_Vectorcall(OPERAND(3 + METHOD_SLOTS), arguments + !self, 4 - !self, NULL);
    Py_XDECREF(traceback);
    return finish(ts, f, site, 0, result);
}
