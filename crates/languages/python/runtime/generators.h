/* Generators and coroutines are CPython's own. Their frames are complete at each `yield`, so either side may resume. */

DG_INLINE Frame *frame_of(PyGenObject *generator) { return (Frame *)&generator->gi_iframe; }
DG_INLINE PyGenObject *generator_of(Frame *f) { return (PyGenObject *)((char *)f - offsetof(PyGenObject, gi_iframe)); }

/* Moves the current frame's contents into a new generator. */
static PyGenObject *new_generator(Frame *f) {
    PyFunctionObject *function = (PyFunctionObject *)dg_object(DG_FUNCTION_REF(f));
    PyCodeObject *code = code_of(f);
    PyTypeObject *type = code->co_flags & CO_GENERATOR   ? &PyGen_Type
                         : code->co_flags & CO_COROUTINE ? &PyCoro_Type
                                                         : &PyAsyncGen_Type;
    PyGenObject *generator = PyObject_GC_NewVar(PyGenObject, type, code->co_nlocalsplus + code->co_stacksize);
    if (!generator) return NULL;
    memset(&generator->gi_weakreflist, 0, offsetof(PyGenObject, gi_iframe) - offsetof(PyGenObject, gi_weakreflist));
#if PY_MINOR_VERSION == 11
    generator->gi_code = (PyCodeObject *)Py_NewRef(code);
#endif
    generator->gi_name = Py_NewRef(function->func_name);
    generator->gi_qualname = Py_NewRef(function->func_qualname);
    generator->gi_frame_state = FRAME_CREATED;
    Frame *own = frame_of(generator);
    memcpy(own, f, offsetof(Frame, localsplus));
    own->owner = FRAME_OWNED_BY_GENERATOR;
    own->previous = NULL;
    DG_CODE_REF(own) = dg_new_ref((PyObject *)code);
    DG_FUNCTION_REF(own) = dg_new_ref((PyObject *)function);
    for (int i = 0; i < code->co_nlocalsplus; i++) {
        PyObject *local = take(f, &dg_slots(f)[i]);
        dg_slots(own)[i] = local ? dg_steal(local) : DG_NULL;
    }
    return generator;
}

static Ref start_generator(PyThreadState *ts, Frame *f, Site *site) {
    locate_to_allocate(ts, f, site);
    /* asyncio's debug mode records where each coroutine was made. */
    if (DG_UNLIKELY(ts->coroutine_origin_tracking_depth || f->frame_obj || f->f_locals))
        return op_hand_back(ts, f, site), 0;
    PyGenObject *generator = new_generator(f);
    if (!generator) return 0;
    pause_at(frame_of(generator), site, site->info->offset + 1, site->top);
    PyObject_GC_Track(generator);
    return (Ref)generator;
}

/* The argument is 1 inside `yield from` and `await`. */
static Ref yield(Frame *f, Site *site) {
    dg_set_top(f, site->top);
    settle_slots(f, site->top - 1);
    Ref value = dg_own(dg_slots(f)[site->top - 1]);
    pause_at(f, site, site->info->offset + 1, site->top - 1);
    unbox_offsets(f, site);
    generator_of(f)->gi_frame_state = FRAME_SUSPENDED + (PY_MINOR_VERSION >= 13 ? (int)site->argument : 0);
    return value;
}

/* Hands back a generator that `throw` has left at a point where no `yield` would. */
static Ref decline(Frame *f) {
    sync_frames(f);
    DG_FLAGS(f) |= DG_HANDED_BACK;
    handed_back[FOR_RARE_STATE]++;
    return 0;
}

/* The unit of a generator or coroutine that can be resumed natively with this value. */
DG_INLINE Unit *resumable(PyThreadState *ts, PyObject *o, Ref sent) {
    PyGenObject *generator = (PyGenObject *)o;
    if (generator->gi_frame_state >= FRAME_EXECUTING) return NULL;
    if (generator->gi_frame_state == FRAME_CREATED && (sent | DG_LENT) != DG_NONE) return NULL;
    PyCodeObject *code = code_of(frame_of(generator));
    Unit *unit = unit_of(code);
    return unit && !is_watched(ts, code) && !is_too_deep(ts) ? unit : NULL;
}

COLD void forbid_stop_iteration(PyObject *error, int flags) {
    bool stops_async = flags & CO_ASYNC_GENERATOR && PyErr_GivenExceptionMatches(error, PyExc_StopAsyncIteration);
    const char *kind = flags & CO_ASYNC_GENERATOR ? "async generator"
                       : flags & CO_COROUTINE     ? "coroutine"
                                                  : "generator";
    if (!stops_async && !PyErr_GivenExceptionMatches(error, PyExc_StopIteration)) return restore_exception(error);
    PyErr_Format(PyExc_RuntimeError, "%s raised %s", kind, stops_async ? "StopAsyncIteration" : "StopIteration");
    PyObject *replacement = take_exception();
    PyException_SetCause(replacement, Py_NewRef(error));
    PyException_SetContext(replacement, error);
    restore_exception(replacement);
}

OPERATION(convert_stop_iteration) {
    Ref *end = escape(f, site);
    forbid_stop_iteration(take(f, end - 1), code_of(f)->co_flags);
    end[-1] = (Ref)take_exception();
    return 0;
}

DG_INLINE void restore_handled_exception(PyThreadState *ts, PyGenObject *generator) {
    ts->exc_info = generator->gi_exc_state.previous_item;
    generator->gi_exc_state.previous_item = NULL;
}

/* Ends the run of a generator's frame as the interpreter would, when it has not simply yielded. On 3.11 that leaves
 * the rest to the caller. */
static Ref end_generator_frame(PyThreadState *ts, Frame *f, Ref result) {
    bool is_handed_back = DG_FLAGS(f) & DG_HANDED_BACK;
    if (!is_handed_back) {
        dg_set_top(f, code_of(f)->co_nlocalsplus);
        if (dg_is_number(result)) result = dg_steal(box_number(result, f, dg_top(f)));
        sync_frames(f);
    }
    unlink_frame(ts, f);
    if (is_handed_back) {
        PyObject *value = interpret(ts, f, 0);
        return value ? dg_steal(value) : 0;
    }
#if PY_MINOR_VERSION >= 13
    _PyEval_FrameClearAndPop(ts, f);
#elif PY_MINOR_VERSION == 12
    generator_of(f)->gi_frame_state = FRAME_CLEARED;
    restore_handled_exception(ts, generator_of(f));
    clear_frame(f);
    Py_CLEAR(generator_of(f)->gi_exc_state.exc_value);
    f->previous = NULL;
#endif
    return result;
}

OUTLINED PySendResult finish_resuming(PyThreadState *ts, PyGenObject *generator, Ref *result) {
    Frame *f = frame_of(generator);
    *result = end_generator_frame(ts, f, *result);
    bool has_yielded = *result && generator->gi_frame_state < FRAME_EXECUTING;
#if PY_MINOR_VERSION == 11
    restore_handled_exception(ts, generator);
    f->previous = NULL;
    if (!has_yielded) {
        generator->gi_frame_state = FRAME_CLEARED;
        if (!*result) forbid_stop_iteration(take_exception(), f->f_code->co_flags);
        Py_CLEAR(generator->gi_exc_state.exc_value);
        clear_frame(f);
    }
#endif
    return has_yielded ? PYGEN_NEXT : *result ? PYGEN_RETURN : PYGEN_ERROR;
}

/* Takes over `sent`. `caller` is NULL unless it is native. */
DG_INLINE PySendResult resume(PyThreadState *ts, PyObject *o, Unit *unit, Ref sent, Frame *caller, Ref *result) {
    PyGenObject *generator = (PyGenObject *)o;
    Frame *f = frame_of(generator);
    uint32_t top = dg_top(f);
    dg_slots(f)[top] = sent;
    dg_set_top(f, top + 1);
    generator->gi_exc_state.previous_item = ts->exc_info;
    ts->exc_info = &generator->gi_exc_state;
    generator->gi_frame_state = FRAME_EXECUTING;
    link_frame(ts, f, caller);
    unit->calls++;
    *result = unit->body(ts, f);
    if (DG_UNLIKELY(generator->gi_frame_state == FRAME_EXECUTING)) return finish_resuming(ts, generator, result);
    unlink_frame(ts, f);
    f->previous = NULL;
    restore_handled_exception(ts, generator);
    return PYGEN_NEXT;
}

/* The object for a result that leaves native code. */
DG_INLINE PyObject *export(Ref result) {
    if (dg_is_number(result)) return box_number(result, NULL, 0);
    return result & DG_LENT ? Py_NewRef(dg_object(result)) : (PyObject *)result;
}

/* `sum`, `list`, `zip` and asyncio's tasks drive generators through two slots of their types, which we take over. */
static iternextfunc stock_next;
static sendfunc stock_send;

static PyObject *native_next(PyObject *generator) {
    PyThreadState *ts = PyThreadState_GetUnchecked();
    Unit *unit = resumable(ts, generator, DG_NONE);
    if (!unit) return stock_next(generator);
    Ref result;
    PySendResult outcome = resume(ts, generator, unit, DG_NONE, NULL, &result);
    PyObject *value = export(result);
    if (outcome != PYGEN_RETURN) return value;
    if (value != Py_None) _PyGen_SetStopIterationValue(value);
    Py_DECREF(value);
    return NULL;
}

static PySendResult native_send(PyObject *generator, PyObject *sent, PyObject **value) {
    PyThreadState *ts = PyThreadState_GetUnchecked();
    Unit *unit = sent ? resumable(ts, generator, (Ref)sent) : NULL;
    if (!unit) return stock_send(generator, sent, value);
    Ref result;
    PySendResult outcome = resume(ts, generator, unit, dg_new_ref(sent), NULL, &result);
    *value = export(result);
    return outcome;
}

/* Replaces the sent value with what the receiver under it yields, or else with what it returns, and branches. */
OPERATION(send) {
    Ref *end = locate(f, site), result;
    PyObject *receiver = boxed(f, end - 2), *value;
    Unit *unit = PyGen_CheckExact(receiver) || PyCoro_CheckExact(receiver) ? resumable(ts, receiver, end[-1]) : NULL;
    PySendResult outcome;
    if (unit) {
        dg_set_top(f, site->top - 1);
        outcome = resume(ts, receiver, unit, dg_own(end[-1]), f, &result);
        if (outcome == PYGEN_ERROR) return DG_FAILED;
        end[-1] = result;
    } else {
        sync_frames(f);
        if ((outcome = PyIter_Send(receiver, OPERAND(1), &value)) == PYGEN_ERROR) return DG_FAILED;
        replace_slot(f, end - 1, dg_steal(value));
    }
    return outcome == PYGEN_RETURN;
}

OPERATION(get_delegate) {
    Ref *end = locate(f, site);
    PyObject *o = boxed(f, end - 1);
    if (PyGen_CheckExact(o)) return 0;
    sync_frames(f);
    if (!PyCoro_CheckExact(o)) return finish(ts, f, site, 1, PyObject_GetIter(o));
    if (code_of(f)->co_flags & (CO_COROUTINE | CO_ITERABLE_COROUTINE)) return 0;
    PyErr_SetString(PyExc_TypeError, "cannot 'yield from' a coroutine object in a non-coroutine generator");
    return DG_FAILED;
}

static bool is_coroutine(PyObject *o) {
    if (!PyGen_CheckExact(o)) return PyCoro_CheckExact(o);
    PyCodeObject *code = (PyCodeObject *)PyObject_GetAttrString(o, "gi_code");
    bool is_marked = code && code->co_flags & CO_ITERABLE_COROUTINE;
    Py_XDECREF(code);
    return is_marked;
}

static bool has_await(PyObject *o) { return Py_TYPE(o)->tp_as_async && Py_TYPE(o)->tp_as_async->am_await; }

static PyObject *call_await(PyObject *o) {
    PyObject *iterator = Py_TYPE(o)->tp_as_async->am_await(o);
    if (!iterator || (!is_coroutine(iterator) && PyIter_Check(iterator))) return iterator;
    if (is_coroutine(iterator)) PyErr_SetString(PyExc_TypeError, "__await__() returned a coroutine");
    else
        PyErr_Format(PyExc_TypeError, "__await__() returned non-iterator of type '%.100s'", Py_TYPE(iterator)->tp_name);
    Py_DECREF(iterator);
    return NULL;
}

OPERATION(get_awaitable) {
    Ref *end = locate(f, site);
    PyObject *o = boxed(f, end - 1);
    if (PyCoro_CheckExact(o))
        return ((PyGenObject *)o)->gi_frame_state == FRAME_CREATED ? 0 : consult(ts, f, site, 1, 1);
    sync_frames(f);
    if (is_coroutine(o)) return 0;
    return has_await(o) ? finish(ts, f, site, 1, call_await(o)) : consult(ts, f, site, 1, 1);
}

static bool has_async_next(PyObject *o) { return Py_TYPE(o)->tp_as_async && Py_TYPE(o)->tp_as_async->am_anext; }

OPERATION(get_async_iterator) {
    Ref *end = escape(f, site);
    PyAsyncMethods *methods = Py_TYPE(OPERAND(1))->tp_as_async;
    if (!methods || !methods->am_aiter) return consult(ts, f, site, 1, 1);
    PyObject *iterator = methods->am_aiter(OPERAND(1));
    if (iterator && !has_async_next(iterator)) {
        PyErr_Format(PyExc_TypeError,
                     "'async for' received an object from __aiter__ that does not implement __anext__: %.100s",
                     Py_TYPE(iterator)->tp_name);
        Py_CLEAR(iterator);
    }
    return finish(ts, f, site, 1, iterator);
}

OPERATION(get_async_next) {
    Ref *end = escape(f, site);
    if (!has_async_next(OPERAND(1))) return consult(ts, f, site, 1, 2);
    PyObject *next = Py_TYPE(OPERAND(1))->tp_as_async->am_anext(OPERAND(1));
    if (!next || PyAsyncGen_CheckExact(OPERAND(1)) || is_coroutine(next)) return finish(ts, f, site, 0, next);
    const char *type = Py_TYPE(next)->tp_name;
    PyObject *awaitable =
        has_await(next) ? call_await(next)
        : PY_MINOR_VERSION >= 14
            ? PyErr_Format(PyExc_TypeError, "'%.100s' object can't be awaited", type)
            : PyErr_Format(PyExc_TypeError, "object %.100s can't be used in 'await' expression", type);
    if (!awaitable)
        _PyErr_FormatFromCause(PyExc_TypeError, "'async for' received an invalid object from __anext__: %.100s", type);
    Py_DECREF(next);
    return finish(ts, f, site, 0, awaitable);
}

OPERATION(wrap_async_value) {
    Ref *end = escape(f, site);
#if PY_MINOR_VERSION >= 13
    PyObject *wrapper = _PyIntrinsics_UnaryFunctions[INTRINSIC_ASYNC_GEN_WRAP].func(ts, OPERAND(1));
#else
    Descriptor *wrapper = PyObject_GC_New(Descriptor, &_PyAsyncGenWrappedValue_Type);
    if (wrapper) wrapper->function = Py_NewRef(OPERAND(1)), PyObject_GC_Track(wrapper);
#endif
    return finish(ts, f, site, 1, (PyObject *)wrapper);
}
