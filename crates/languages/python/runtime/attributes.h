/* Reading and writing attributes. */

/* A site's argument says that the compiler expected a module, whose keys it then caches in place of a class. */
static PyObject *find_in_module(Site *site, PyObject *module, PyObject *name) {
    if (member_of(&PyModule_Type, name)->kind >= MEMBER_SLOT) return NULL;
    uint32_t offset;
    PyObject *dict = ((PyModuleObject *)module)->md_dict, *value = dict ? find_variable(dict, name, &offset) : NULL;
    if (!value || value == DG_UNKNOWN) return NULL;
    if (site && site->argument) site->version = keys_version(dict), site->index = offset;
    else if (site) site->in_module.version = keys_version(dict), site->in_module.offset = offset;
    return value;
}

/* What a name means on a class itself, or NULL if the metaclass has a say. */
DG_INLINE Member *member_of_class(PyObject *class, PyObject *name) {
    PyTypeObject *metaclass = Py_TYPE(class);
    if (metaclass->tp_getattro != PyType_Type.tp_getattro || member_of(metaclass, name)->kind >= MEMBER_SLOT)
        return NULL;
    return member_of((PyTypeObject *)class, name);
}

static PyObject *find_in_class(PyObject *class, PyObject *name) {
    Member *member = member_of_class(class, name);
    if (!member) return NULL;
    if (member->kind == MEMBER_STATIC_METHOD) return ((Descriptor *)member->descriptor)->function;
    bool is_function = member->kind == MEMBER_METHOD && PyFunction_Check(member->descriptor);
    return is_function || is_still_a_value(member) ? member->descriptor : NULL;
}

DG_INLINE void cache_field(Site *site, Member *member) {
    bool is_slot = member->kind == MEMBER_SLOT;
    if ((!is_slot && member->kind != MEMBER_FIELD) || member->index >= 4096) return;
    site->field.version = member->version;
    site->field.offset =
        is_slot ? (size_t)member->index : offsetof(PyTupleObject, ob_item) + member->index * sizeof(PyObject *);
    site->field.length = is_slot ? 0 : member->index + 1;
}

/* `site` may be NULL. */
DG_INLINE PyObject *find_named(Site *site, PyObject *o, PyObject *name) {
    Member *member = member_of(Py_TYPE(o), name);
    if (DG_UNLIKELY(!member->reads_plainly))
        return PyModule_CheckExact(o) ? find_in_module(site, o, name) : PyType_Check(o) ? find_in_class(o, name) : NULL;
    if (site) cache_field(site, member);
    if (member->kind == MEMBER_SLOT) return *(PyObject **)((char *)o + member->index);
    if (member->kind == MEMBER_FIELD) return member->index < Py_SIZE(o) ? PyTuple_GET_ITEM(o, member->index) : NULL;
    if (member->kind > MEMBER_FIELD) return member->descriptor == object_class ? (PyObject *)Py_TYPE(o) : NULL;
    if (member->kind == MEMBER_VALUE && !is_still_a_value(member)) return NULL;
    PyObject *own = own_attribute(o, member);
    if (own == DG_UNKNOWN) return NULL;
    if (own && site && member->index >= 0 && !site->argument)
        site->version = member->version, site->index = member->index;
    if (own) return own;
    if (member->kind == MEMBER_STATIC_METHOD) return ((Descriptor *)member->descriptor)->function;
    return member->kind == MEMBER_VALUE ? member->descriptor : NULL;
}

OUTLINED PyObject *search_attribute(Site *site, PyObject *o) { return find_named(site, o, site->name); }

static PyObject *find_attribute(Site *site, PyObject *o) {
    if (Py_TYPE(o)->tp_version_tag == site->field.version && (!site->field.length || site->field.length <= Py_SIZE(o)))
        return *(PyObject **)((char *)o + site->field.offset);
    if (site->in_module.version && PyModule_CheckExact(o)) {
        PyDictKeysObject *keys = ((PyDictObject *)((PyModuleObject *)o)->md_dict)->ma_keys;
        if (keys->dk_version == site->in_module.version) return *(PyObject **)((char *)keys + site->in_module.offset);
    }
    return search_attribute(site, o);
}

/* The function that `o.name(...)` would call with `o` as its first argument. */
static PyObject *find_method(Site *site, PyObject *o) {
    Member *member = member_of(Py_TYPE(o), site->name);
    if (member->kind != MEMBER_METHOD || !member->reads_plainly || own_attribute(o, member)) return NULL;
    bool has_no_such_key = shared_values(o, member) && member->index < 0;
    if (has_no_such_key || member->storage == NO_ATTRIBUTES) {
        site->version = member->version;
        site->object = member->descriptor;
        site->keys = has_no_such_key ? shared_keys(Py_TYPE(o)) : NULL;
        site->index = member->key_count;
    }
    return member->descriptor;
}

/* The function that computes a property, unless `__getattr__` would step in when it fails. */
static PyObject *find_getter(Site *site, PyObject *o) {
    Member *member = member_of(Py_TYPE(o), site->name);
    if (member->kind != MEMBER_PROPERTY || Py_TYPE(o)->tp_getattro != PyObject_GenericGetAttr) return NULL;
    return ((Descriptor *)member->descriptor)->function;
}

OPERATION(load_attribute) {
    Ref *end = locate(f, site);
    PyObject *o = boxed(f, end - 1), *value = NULL;
    PyDictValues *values;
    if (Py_TYPE(o)->tp_version_tag == site->version && !site->argument && (values = dg_instance_values(o)))
        value = values->values[site->index];
    if (value || (value = find_attribute(site, o))) return give(f, end, 1, dg_new_ref(value));
    PyObject *getter = find_getter(site, o);
    Unit *unit = unit_taking(getter, 1);
    if (unit) return call_unit(ts, f, site, unit, dg_new_ref(getter), end - 1, end - 1);
    sync_frames(f);
    return finish(ts, f, site, 1, PyObject_GetAttr(o, site->name));
}

/* Replaces `count` operands with the two slots that go under a call's arguments. `self` may be DG_NULL. */
DG_INLINE int give_callee(Frame *f, Ref *end, uint32_t count, Ref callee, Ref self) {
    Ref *base = end - count;
    drop(f, end, count);
    bool is_swapped = self == DG_NULL && DG_PLAIN_CALLEE;
    base[is_swapped] = callee;
    base[!is_swapped] = self;
    return 0;
}

static PyObject *find_class_method(PyObject *o, PyObject *name) {
    bool is_class = PyType_Check(o);
    Member *member = is_class ? member_of_class(o, name) : member_of(Py_TYPE(o), name);
    if (!member || member->kind != MEMBER_CLASS_METHOD) return NULL;
    if (!is_class && (!member->reads_plainly || own_attribute(o, member))) return NULL;
    PyObject *function = ((Descriptor *)member->descriptor)->function;
    return function && PyFunction_Check(function) ? function : NULL;
}

typedef struct {
    PyObject_HEAD PyTypeObject *class;
    PyObject *self;
    PyTypeObject *self_class;
} SuperProxy;

/* The method that `super(class, self).name` would bind to `self`. */
static PyObject *search_inherited(PyObject *class, PyObject *self, PyObject *name) {
    PyTypeObject *type = Py_TYPE(self);
    if (PyType_Check(self) || !type->tp_mro || name == names.__class__) return NULL;
    Py_ssize_t i = 0, count = Py_SIZE(type->tp_mro);
    while (i < count && PyTuple_GET_ITEM(type->tp_mro, i) != class) i++;
    while (++i < count) {
#if PY_MINOR_VERSION == 11
        PyObject *dict = ((PyTypeObject *)PyTuple_GET_ITEM(type->tp_mro, i))->tp_dict;
#else
        PyObject *dict = PyType_GetDict((PyTypeObject *)PyTuple_GET_ITEM(type->tp_mro, i));
        Py_XDECREF(dict);
#endif
        PyObject *found = dict ? find_in_dict(dict, (Ref)name) : DG_UNKNOWN;
        if (!found) continue;
        if (found == DG_UNKNOWN || !(Py_TYPE(found)->tp_flags & Py_TPFLAGS_METHOD_DESCRIPTOR)) return NULL;
        return found;
    }
    return NULL;
}

OPERATION(load_method) {
    Ref *end = locate(f, site);
    PyObject *o = boxed(f, end - 1), *found = find_method(site, o);
    if (DG_LIKELY(found)) {
        end[0] = end[-1];
        end[-1] = dg_new_ref(found);
        return 0;
    }
    if ((found = find_named(NULL, o, site->name))) return give_callee(f, end, 1, dg_new_ref(found), DG_NULL);
    if ((found = find_class_method(o, site->name)))
        return give_callee(f, end, 1, dg_new_ref(found), dg_new_ref(PyType_Check(o) ? o : (PyObject *)Py_TYPE(o)));
    /* Before 3.12, `super().name` is an ordinary load from a proxy. */
    SuperProxy *proxy = (SuperProxy *)o;
    if (Py_IS_TYPE(o, &PySuper_Type) && proxy->self && proxy->self_class == Py_TYPE(proxy->self) &&
        (found = search_inherited((PyObject *)proxy->class, proxy->self, site->name))) {
        Ref callee = dg_new_ref(found), self = dg_new_ref(proxy->self);
        return give_callee(f, end, 1, callee, self);
    }
    sync_frames(f);
    if (!(found = PyObject_GetAttr(o, site->name))) return finish(ts, f, site, 1, NULL);
    give_callee(f, end, 1, dg_steal(found), DG_NULL);
    return go_on(ts, f, site, end + 1);
}

static bool put_item(PyObject *container, Ref key, Ref v, Frame *f, uint32_t top);

/* Stores as `object.__setattr__` would. */
DG_INLINE bool put_member(PyObject *o, Member *member, Ref v, Frame *f, uint32_t top) {
    if (member->kind == MEMBER_SLOT) return put((PyObject **)((char *)o + member->index), v, f, top);
    if (member->kind > MEMBER_SLOT || (member->kind == MEMBER_VALUE && Py_TYPE(member->descriptor)->tp_descr_set))
        return false;
    PyDictValues *values = shared_values(o, member);
    if (!values) {
        PyObject *dict = instance_dict(o, member);
        return dict && PyDict_CheckExact(dict) && put_item(dict, (Ref)member->name, v, f, top);
    }
    if (member->index < 0) return false;
    /* A dict that views these values counts them. */
    if (PY_MINOR_VERSION >= 13 && ((PyObject **)o)[-3])
        return values->values[member->index] && put(&values->values[member->index], v, f, top);
    if (!values->values[member->index]) _PyDictValues_AddToInsertionOrder(values, member->index);
    return put(&values->values[member->index], v, f, top);
}

static bool put_attribute(Site *site, PyObject *o, Ref v, Frame *f, uint32_t top) {
    PyDictValues *values;
    if (DG_LIKELY(Py_TYPE(o)->tp_version_tag == site->version && (values = dg_instance_values(o)) &&
                  !values->values[site->index] && (PY_MINOR_VERSION < 13 || !((PyObject **)o)[-3]))) {
        _PyDictValues_AddToInsertionOrder(values, site->index);
        values->values[site->index] = box(v, f, top);
        return true;
    }
    if (Py_TYPE(o)->tp_version_tag == site->field.version)
        return put((PyObject **)((char *)o + site->field.offset), v, f, top);
    Member *member = member_of(Py_TYPE(o), site->name);
    if (!member->writes_plainly || !put_member(o, member, v, f, top)) return false;
    cache_field(site, member);
    if (member->kind < MEMBER_SLOT && member->index >= 0) site->version = member->version, site->index = member->index;
    return true;
}

/* Ends a store that called native code, whose result nobody wants. */
static int discard_result(PyThreadState *ts, Frame *f, Site *site, Ref *base) {
    if (!*base) return DG_FAILED;
    release(f, *base);
    return go_on(ts, f, site, base);
}

OPERATION(store_attribute) {
    Ref *end = locate(f, site);
    PyObject *o = boxed(f, end - 1);
    if (put_attribute(site, o, end[-2], f, site->top)) return drop(f, end, 2), 0;
    Member *member = member_of(Py_TYPE(o), site->name);
    PyObject *setter =
        member->kind == MEMBER_PROPERTY && member->writes_plainly ? ((Descriptor *)member->descriptor)->setter : NULL;
    Unit *unit = unit_taking(setter, 2);
    if (unit) {
        Ref result = call_special(ts, f, unit, setter, end[-1], end[-2]);
        drop(f, end, 2);
        end[-2] = result;
        dg_set_top(f, site->top - 2);
        return discard_result(ts, f, site, end - 2);
    }
    sync_frames(f);
    return finish_status(ts, f, site, 2, PyObject_SetAttr(o, site->name, OPERAND(2)));
}

OPERATION(delete_attribute) {
    Ref *end = escape(f, site);
    return finish_status(ts, f, site, 1, PyObject_SetAttr(OPERAND(1), site->name, NULL));
}

static PyObject *find_inherited(Site *site, PyObject *class, PyObject *self) {
    if (Py_TYPE(self)->tp_version_tag == site->version && class == site->class) return site->object;
    site->object = search_inherited(class, self, site->name);
    site->version = site->object ? member_of(Py_TYPE(self), site->name)->version : NO_VERSION;
    site->class = class;
    return site->object;
}

/* The operands are `super`, the class and `self`. The argument has a bit for a method, then one for `super(a, b)`. */
OPERATION(load_super) {
    Ref *end = locate(f, site);
    bool is_method = site->argument & 1;
    PyObject *super = boxed(f, end - 3), *arguments[] = {boxed(f, end - 2), boxed(f, end - 1)}, *found;
    if (is_method && super == (PyObject *)&PySuper_Type && (found = find_inherited(site, arguments[0], arguments[1]))) {
        Ref self = end[-1];
        end[-1] = DG_NULL;
        return give_callee(f, end, 3, dg_new_ref(found), self);
    }
    sync_frames(f);
    PyObject *proxy = PyObject_Vectorcall(super, arguments, site->argument & 2, NULL);
    drop(f, end, 3);
    found = proxy ? PyObject_GetAttr(proxy, site->name) : NULL;
    Py_XDECREF(proxy);
    if (!found || !is_method) return finish(ts, f, site, 3, found);
    give_callee(f, end, 3, dg_steal(found), DG_NULL);
    return go_on(ts, f, site, end - 1);
}

static PyObject *bind_special(PyObject *descriptor, PyObject *o) {
    descrgetfunc get = Py_TYPE(descriptor)->tp_descr_get;
    if (!get) return Py_NewRef(descriptor);
    Py_INCREF(descriptor);
    Py_SETREF(descriptor, get(descriptor, o, (PyObject *)Py_TYPE(o)));
    return descriptor;
}

static PyObject *context_method_name(uint32_t index) {
    PyObject *choices[] = {names.__enter__, names.__exit__, names.__aenter__, names.__aexit__};
    return choices[index];
}

OPERATION(load_special) {
    Ref *end = locate(f, site);
    PyObject *o = boxed(f, end - 1);
    Member *member = member_of(Py_TYPE(o), context_method_name(site->argument));
    if (!member->descriptor) return consult(ts, f, site, 1, 2);
    if (member->kind == MEMBER_METHOD) {
        end[0] = end[-1];
        end[-1] = dg_new_ref(member->descriptor);
        return 0;
    }
    PyObject *descriptor = member->descriptor;
    sync_frames(f);
    PyObject *method = bind_special(descriptor, o);
    return method ? give_callee(f, end, 1, dg_steal(method), DG_NULL) : DG_FAILED;
}
