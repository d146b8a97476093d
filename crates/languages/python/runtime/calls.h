/* Calls from native code. Under the arguments lie two slots: a function and `self`, or a callee and nothing. */

static PyObject *build_class;

/* Calls a C function as its flags say, without the checks that a vectorcall repeats. */
DG_INLINE bool call_c(PyMethodDef *method, PyObject *self, PyObject **arguments, uint32_t count, PyObject *keywords,
                      PyObject **result) {
    int flags = method->ml_flags & ~(METH_COEXIST | METH_CLASS | METH_STATIC);
    void (*function)(void) = (void (*)(void))method->ml_meth;
    if (flags == (METH_FASTCALL | METH_KEYWORDS))
        *result = ((PyObject * (*)(PyObject *, PyObject **, Py_ssize_t, PyObject *)) function)(self, arguments, count,
                                                                                               keywords);
    else if (keywords) return false;
    else if (flags == METH_FASTCALL)
        *result = ((PyObject * (*)(PyObject *, PyObject **, Py_ssize_t)) function)(self, arguments, count);
    else if (flags == METH_O ? count == 1 : flags == METH_NOARGS && count == 0)
        *result = method->ml_meth(self, count ? arguments[0] : NULL);
    else return false;
    return true;
}

/* `arguments[-1]` may be overwritten. */
DG_INLINE PyObject *call_object(PyThreadState *ts, PyObject *callee, PyObject **arguments, uint32_t count,
                                PyObject *keywords) {
    PyObject *result;
    if (PyCFunction_CheckExact(callee)) {
        if (DG_UNLIKELY(callee == build_class)) {
            arm_hook(ts);
            result = PyObject_Vectorcall(callee, arguments, count, keywords);
            disarm_hook(ts);
            return result;
        }
        if (call_c(((PyCFunctionObject *)callee)->m_ml, PyCFunction_GET_SELF(callee), arguments, count, keywords,
                   &result))
            return result;
    } else if (Py_IS_TYPE(callee, &PyMethodDescr_Type) && count > 0 && Py_IS_TYPE(arguments[0], PyDescr_TYPE(callee))) {
        if (call_c(((PyMethodDescrObject *)callee)->d_method, arguments[0], arguments + 1, count - 1, keywords,
                   &result))
            return result;
    }
    return PyObject_Vectorcall(callee, arguments, count | PY_VECTORCALL_ARGUMENTS_OFFSET, keywords);
}

/* Calls anything that is not native. Takes over the callee, and empties the slots of the arguments. */
OUTLINED Ref call_foreign(PyThreadState *ts, Frame *f, Ref callee, Arguments given) {
    sync_frames(f);
    uint32_t total = given.count + keyword_count(given);
    PyObject *objects[total + 1];
    for (uint32_t i = 0; i < total; i++) objects[i + 1] = dg_object(given.values[i]);
    PyObject *result = call_object(ts, dg_object(callee), objects + 1, given.count, given.keywords);
    if (PY_MINOR_VERSION < 14) release(f, callee);
    drop(f, given.values + total, total);
    if (PY_MINOR_VERSION >= 14) release(f, callee);
    /* A signal that the callee sent must be seen before the next statement. */
    if (DG_UNLIKELY(dg_interrupted(ts)) && result && serve_interrupts(ts) < 0) Py_CLEAR(result);
    return result ? dg_steal(result) : 0;
}

OUTLINED Ref bind_and_call(PyThreadState *ts, Frame *f, Ref function, Unit *unit, Arguments given) {
    Ref bound[MOST_PARAMETERS];
    if (!unit->is_plain) sync_if_collection_is_due(ts, f);
    if (!add_defaults(dg_object(function), unit, given, bound) &&
        !bind_arguments(dg_object(function), unit, given, f, bound))
        return call_foreign(ts, f, function, given);
    dg_set_top(f, given.values - dg_slots(f));
    return unit->enter(ts, bound, function, f, unit);
}

/* Takes over the callee, and the arguments, which are the frame's top slots. */
DG_INLINE Ref call_value(PyThreadState *ts, Frame *f, Ref callee, Arguments given) {
    Unit *unit = unit_of_function(dg_object(callee));
    if (!unit || !(unit->code->co_flags & CO_OPTIMIZED)) return call_foreign(ts, f, callee, given);
    if (!unit->is_plain || given.count != unit->parameters || given.keywords)
        return bind_and_call(ts, f, callee, unit, given);
    dg_set_top(f, given.values - dg_slots(f));
    return unit->enter(ts, given.values, callee, f, unit);
}

/* The `__init__` of a class whose instances are made in the ordinary way. */
DG_INLINE PyObject *find_initializer(PyObject *callee) {
    PyTypeObject *class = (PyTypeObject *)callee;
    if (class->tp_new != PyBaseObject_Type.tp_new || Py_TYPE(class)->tp_call != PyType_Type.tp_call ||
        class->tp_flags & Py_TPFLAGS_IS_ABSTRACT || class->tp_vectorcall)
        return NULL;
    PyObject *initializer = member_of(class, names.__init__)->descriptor;
    return initializer && PyFunction_Check(initializer) ? initializer : NULL;
}

static int construct(PyThreadState *ts, Frame *f, Site *site, Ref *base, PyObject *initializer, Arguments given) {
    Ref function = dg_new_ref(initializer);
    locate_to_allocate(ts, f, site);
    PyObject *self = PyBaseObject_Type.tp_new((PyTypeObject *)dg_object(base[DG_PLAIN_CALLEE]), empty_tuple, NULL);
    if (!self) return release(f, function), DG_FAILED;
    replace_slot(f, &base[DG_PLAIN_CALLEE], DG_NULL);
    base[0] = (Ref)self;
    base[1] = DG_LEND(self);
    given.values--, given.count++;
    if (!unit_of_function(initializer) && fill_record(ts, f, self, (PyFunctionObject *)initializer, given))
        return release(f, function), drop(f, base + site->argument + 2, site->argument + 1), 0;
    Ref none = call_value(ts, f, function, given);
    dg_set_top(f, base + 1 - dg_slots(f));
    if (!none) return DG_FAILED;
    if (DG_LIKELY((none | DG_LENT) == DG_NONE)) return release(f, none), go_on(ts, f, site, base + 1);
    sync_frames(f);
    PyObject *returned = export(none);
    PyErr_Format(PyExc_TypeError, "__init__() should return None, not '%.200s'", Py_TYPE(returned)->tp_name);
    Py_DECREF(returned);
    return DG_FAILED;
}

/* `next(generator)`, `next(generator, default)` and `generator.send(value)`. */
static int step_generator(PyThreadState *ts, Frame *f, Site *site, Ref *end, Arguments given, bool sends) {
    Ref sent = sends ? end[-1] : DG_NONE, result;
    PyObject *generator = dg_object(given.values[0]);
    Unit *unit = resumable(ts, generator, sent);
    if (!unit) return DECLINED;
    if (sends) end[-1] = DG_NULL;
    PySendResult outcome = resume(ts, generator, unit, dg_own(sent), f, &result);
    if (outcome == PYGEN_RETURN && !sends && given.count == 2) {
        release(f, result);
        result = dg_copy(end[-1]);
    } else if (outcome == PYGEN_RETURN) {
        sync_frames(f);
        PyObject *value = export(result);
        if (value == Py_None) PyErr_SetNone(PyExc_StopIteration);
        else _PyGen_SetStopIterationValue(value);
        Py_DECREF(value);
        result = 0;
    }
    if (!result) return DG_FAILED;
    give(f, end, site->argument + 2, result);
    return go_on(ts, f, site, end - site->argument - 1);
}

/* `getattr(o, name)` with or without a default, and `hasattr`. */
static Ref find_by_name(Arguments given, bool only_asks) {
    Ref o = given.values[0], name = given.values[1];
    if (dg_is_number(o) || !is_text(name) || !PyUnicode_CHECK_INTERNED(dg_object(name))) return 0;
    PyObject *value = find_named(NULL, dg_object(o), dg_object(name));
    return !value ? 0 : only_asks ? DG_TRUE : dg_new_ref(value);
}

/* The result of the commonest built-in calls, when getting it runs no Python code; otherwise 0. */
DG_INLINE Ref call_quietly(Frame *f, PyObject *callee, Arguments given) {
    Ref first = given.values[0], second = given.values[given.count > 1];
    PyObject *o = dg_is_number(first) ? Py_None : dg_object(first);
    int64_t answer;
    if (given.count == 1) {
        if (callee == runtime.known.len) return (answer = find_length(o)) < 0 ? 0 : dg_tag_int(answer);
        if (callee == runtime.known.next) return find_next(o);
        return 0;
    }
    if (callee == runtime.known.getattr && given.count <= 3) return find_by_name(given, false);
    if (callee == runtime.known.dict_get && given.count <= 3 && PyDict_Check(o)) {
        PyObject *value = find_in_dict(o, second);
        return value == DG_UNKNOWN ? 0
               : value             ? dg_new_ref(value)
               : given.count == 3  ? dg_copy(given.values[2])
                                   : DG_NONE;
    }
    if (given.count != 2) return 0;
    if (callee == runtime.known.list_append) return PyList_Check(o) && append(o, second, f, dg_top(f)) ? DG_NONE : 0;
    if (callee == runtime.known.hasattr) return find_by_name(given, true);
    if (callee != runtime.known.isinstance || dg_is_number(second)) return 0;
    return (answer = find_instance(first, dg_object(second))) < 0 ? 0 : dg_bool(answer);
}

static int call_builtin(PyThreadState *ts, Frame *f, Site *site, Ref *end, PyObject *callee, Arguments given) {
    Ref result = call_quietly(f, callee, given);
    if (result) return give(f, end, site->argument + 2, result);
    bool sends = callee == runtime.known.generator_send && given.count == 2;
    if ((sends || (callee == runtime.known.next && given.count <= 2)) && dg_has_type(given.values[0], &PyGen_Type))
        return step_generator(ts, f, site, end, given, sends);
    if (callee == runtime.known.set_add && given.count == 2 && dg_has_type(given.values[0], &PySet_Type))
        return finish(ts, f, site, site->argument + 2,
                      add_to_set(f, end, dg_object(given.values[0])) < 0 ? NULL : Py_NewRef(Py_None));
    PyObject *list = dg_has_type(given.values[0], &PyList_Type) ? dg_object(given.values[0]) : NULL;
    if (list && given.count == 1 && Py_SIZE(list) > 1 && (callee == runtime.known.list_pop || callee == heappop))
        return finish(ts, f, site, site->argument + 2, callee == heappop ? pop_from_heap(f, list) : pop_last(list));
    if (list && given.count == 2 && callee == heappush)
        return finish(ts, f, site, site->argument + 2, push_on_heap(f, list, given.values[1]));
    return DECLINED;
}

static bool is_known(PyObject *callee) {
    if (PyCFunction_CheckExact(callee)) recognize_heap_function(callee);
    PyObject **known = (PyObject **)&runtime.known;
    for (size_t i = 0; i < sizeof runtime.known / sizeof *known; i++)
        if (known[i] == callee) return true;
    return callee == heappush || callee == heappop;
}

/* The parts of the call at a site, whose name is the tuple of keywords if there are any. */
typedef struct {
    Ref *end, *base, *callee;
    bool has_self;
    Arguments given;
} Call;

DG_INLINE Call call_at(Frame *f, Site *site) {
    Ref *end = locate(f, site), *base = end - site->argument - 2;
    bool has_self = base[1 - DG_PLAIN_CALLEE] != DG_NULL;
    Arguments given = {base + 2 - has_self, site->argument + has_self, site->name};
    given.count -= keyword_count(given);
    return (Call){end, base, has_self ? base : base + DG_PLAIN_CALLEE, has_self, given};
}

DG_INLINE int complete_call(PyThreadState *ts, Frame *f, Site *site, Call call, bool may_be_native) {
    Ref callee = dg_own(*call.callee);
    *call.callee = DG_NULL;
    *call.base = may_be_native ? call_value(ts, f, callee, call.given) : call_foreign(ts, f, callee, call.given);
    dg_set_top(f, call.base - dg_slots(f));
    return after_call(ts, f, site, call.base);
}

DG_INLINE bool is_c_callable(Ref v) { return dg_has_type(v, &PyCFunction_Type) || dg_has_type(v, &PyMethodDescr_Type); }

/* A site keeps the one of these helpers that suited its last callee. */
HELPER(call_function) {
    Call call = call_at(f, site);
    if (DG_UNLIKELY(!dg_has_type(*call.callee, &PyFunction_Type))) return op_call(ts, f, site);
    PyObject *function = dg_object(*call.callee);
    if (PyFunction_GET_CODE(function) != site->object || site->version != call.has_self) {
        Unit *unit = call.given.keywords ? NULL : unit_taking(function, call.given.count);
        if (!unit || !(unit->code->co_flags & CO_OPTIMIZED)) return complete_call(ts, f, site, call, true);
        site->version = call.has_self, site->object = (PyObject *)unit->code, site->unit = unit;
    }
    return call_unit(ts, f, site, site->unit, dg_own(*call.callee), call.given.values, call.base);
}

HELPER(call_c_function) {
    Call call = call_at(f, site);
    return DG_LIKELY(is_c_callable(*call.callee)) ? complete_call(ts, f, site, call, false) : op_call(ts, f, site);
}

HELPER(call_known_function) {
    Call call = call_at(f, site);
    if (DG_UNLIKELY(!is_c_callable(*call.callee) || call.given.count == 0)) return op_call(ts, f, site);
    int outcome = call_builtin(ts, f, site, call.end, dg_object(*call.callee), call.given);
    return outcome == DECLINED ? complete_call(ts, f, site, call, false) : outcome;
}

HELPER(call_class) {
    Call call = call_at(f, site);
    PyObject *class = boxed(f, call.callee), *initializer;
    if (DG_UNLIKELY(!PyType_Check(class) || call.has_self)) return op_call(ts, f, site);
    Ref range = class == (PyObject *)&PyRange_Type ? iterate_over_range(site, call.given) : 0;
    if (range) return give(f, call.end, site->argument + 2, range);
    if ((initializer = find_initializer(class))) return construct(ts, f, site, call.base, initializer, call.given);
    if (class == (PyObject *)&PyType_Type && site->argument == 1 && !site->name)
        return give(f, call.end, 3, dg_new_ref((PyObject *)Py_TYPE(boxed(f, call.end - 1))));
    if (site->name || !is_named_tuple(ts, (PyTypeObject *)class, call.given.count))
        return complete_call(ts, f, site, call, false);
    sync_if_collection_is_due(ts, f);
    PyObject *tuple = PyType_GenericAlloc((PyTypeObject *)class, call.given.count);
    if (!tuple) return DG_FAILED;
#if PY_MINOR_VERSION >= 14
    ((PyTupleObject *)tuple)->ob_hash = -1;
#endif
    for (uint32_t i = 0; i < call.given.count; i++) PyTuple_SET_ITEM(tuple, i, take(f, &call.given.values[i]));
    return give(f, call.base + 2, 2, (Ref)tuple);
}

OPERATION(call) {
    Call call = call_at(f, site);
    PyObject *callee = boxed(f, call.callee);
    if (PyFunction_Check(callee)) return (site->run = call_function)(ts, f, site);
    if (PyType_Check(callee) && !call.has_self) return (site->run = call_class)(ts, f, site);
    if (is_c_callable(*call.callee)) {
        bool has_shortcut = call.given.count > 0 && !call.given.keywords && is_known(callee);
        return (site->run = has_shortcut ? call_known_function : call_c_function)(ts, f, site);
    }
    site->run = op_call;
    if (PyMethod_Check(callee) && !call.has_self) {
        Ref method = *call.callee;
        call.base[0] = dg_new_ref(PyMethod_GET_FUNCTION(callee));
        call.base[1] = dg_new_ref(PyMethod_GET_SELF(callee));
        release(f, method);
        call.callee = call.base, call.given.values--, call.given.count++;
    }
    return complete_call(ts, f, site, call, true);
}

/* `callee(*arguments)`, with `**keywords` or an empty slot after it if the argument is 1. */
OPERATION(call_unpacked) {
    Ref *end = escape(f, site), *base = end - 3 - site->argument;
    PyObject *callee = dg_object(base[DG_PLAIN_CALLEE]), *arguments = dg_object(base[2]);
    if (!PyTuple_CheckExact(arguments)) {
        if (!is_iterable(arguments)) {
            PyObject *name = _PyObject_FunctionStr(callee);
            if (name)
                PyErr_Format(PyExc_TypeError, "%U argument after * must be an iterable, not %.200s", name,
                             Py_TYPE(arguments)->tp_name);
            Py_XDECREF(name);
            return DG_FAILED;
        }
        if (!(arguments = PySequence_Tuple(arguments))) return DG_FAILED;
        replace_slot(f, &base[2], dg_steal(arguments));
    }
    if (callee == build_class) arm_hook(ts);
    PyObject *result = PyObject_Call(callee, arguments, site->argument ? dg_object(base[3]) : NULL);
    if (callee == build_class) disarm_hook(ts);
    if (dg_interrupted(ts) && result && serve_interrupts(ts) < 0) Py_CLEAR(result);
    return finish(ts, f, site, end - base, result);
}
