/* What a name means on the instances of a class: one cache for the whole process, behind the sites' own. */

enum MemberKind {
    MEMBER_ABSENT,
    MEMBER_VALUE,  /* a class attribute that is no descriptor */
    MEMBER_METHOD, /* a function, or a method of a built-in class */
    MEMBER_CLASS_METHOD,
    MEMBER_STATIC_METHOD,
    MEMBER_BINDING, /* some other descriptor that an instance can hide */
    /* An instance cannot hide these. */
    MEMBER_SLOT,
    MEMBER_FIELD, /* of a named tuple */
    MEMBER_PROPERTY,
    MEMBER_OTHER,
};

enum Storage { NO_ATTRIBUTES, SHARED_KEYS, MANAGED_DICT, DICT_AT_OFFSET };

typedef struct {
    uint32_t version;
    uint8_t kind, storage;
    bool reads_plainly, writes_plainly; /* no __getattribute__, no __setattr__ */
    PyObject *name, *descriptor;
    int32_t index;     /* among the shared keys, or -1; the offset of a slot; the index of a field */
    int32_t key_count; /* how many shared keys there were when `index` was looked up */
} Member;

/* The layout of property, classmethod and staticmethod objects begins alike, and so does that of a field. */
typedef struct {
    PyObject_HEAD union {
        PyObject *function;
        Py_ssize_t field_index;
    };
    PyObject *setter;
} Descriptor;

static Member members[2048];
static PyObject *object_getattribute, *object_class;

static uint32_t version_of(PyTypeObject *type) {
    return PY_MINOR_VERSION >= 13 || type->tp_flags & Py_TPFLAGS_VALID_VERSION_TAG ? type->tp_version_tag : 0;
}

static enum MemberKind classify(PyTypeObject *owner, PyObject *descriptor, int32_t *index) {
    if (!descriptor) return MEMBER_ABSENT;
    PyTypeObject *type = Py_TYPE(descriptor);
    /* A class that can change is checked again at each use. */
    if (!type->tp_descr_get && !type->tp_descr_set) return MEMBER_VALUE;
    if (!(type->tp_flags & Py_TPFLAGS_IMMUTABLETYPE)) return MEMBER_OTHER;
    if (type->tp_flags & Py_TPFLAGS_METHOD_DESCRIPTOR) return MEMBER_METHOD;
    if (type == &PyProperty_Type) return MEMBER_PROPERTY;
    if (type == &PyClassMethod_Type) return MEMBER_CLASS_METHOD;
    if (type == &PyStaticMethod_Type) return MEMBER_STATIC_METHOD;
    if (type == &PyMemberDescr_Type) {
        PyMemberDef *slot = ((PyMemberDescrObject *)descriptor)->d_member;
        *index = slot->offset;
        bool is_plain = slot->type == T_OBJECT_EX && !slot->flags;
        return is_plain && PyType_IsSubtype(owner, PyDescr_TYPE(descriptor)) ? MEMBER_SLOT : MEMBER_OTHER;
    }
    bool is_field =
        !strcmp(type->tp_name, "_collections._tuplegetter") || !strcmp(type->tp_name, "collections._tuplegetter");
    if (is_field && owner->tp_flags & Py_TPFLAGS_TUPLE_SUBCLASS) {
        *index = Py_MIN((size_t)((Descriptor *)descriptor)->field_index, (size_t)INT32_MAX);
        return MEMBER_FIELD;
    }
    return type->tp_descr_set ? MEMBER_OTHER : MEMBER_BINDING;
}

static enum Storage storage_of(PyTypeObject *type) {
    if (!(type->tp_flags & Py_TPFLAGS_MANAGED_DICT)) return type->tp_dictoffset ? DICT_AT_OFFSET : NO_ATTRIBUTES;
#if PY_MINOR_VERSION >= 13
    if (!(type->tp_flags & Py_TPFLAGS_INLINE_VALUES)) return MANAGED_DICT;
#endif
    return ((PyHeapTypeObject *)type)->ht_cached_keys ? SHARED_KEYS : MANAGED_DICT;
}

OUTLINED Member *learn_member(Member *member, PyTypeObject *type, PyObject *name) {
    PyObject *descriptor = _PyType_Lookup(type, name);
    Py_XSETREF(member->name, Py_NewRef(name));
    member->descriptor = descriptor;
    member->index = member->key_count = -1;
    member->kind = classify(type, descriptor, &member->index);
    member->storage = storage_of(type);
    member->reads_plainly =
        type->tp_getattro == PyObject_GenericGetAttr ||
        (type->tp_flags & Py_TPFLAGS_HEAPTYPE && _PyType_Lookup(type, names.__getattribute__) == object_getattribute);
    member->writes_plainly = type->tp_setattro == PyObject_GenericSetAttr;
    member->version = version_of(type) ? version_of(type) : NO_VERSION;
    return member;
}

/* Valid until the next call. */
DG_INLINE Member *member_of(PyTypeObject *type, PyObject *name) {
    uint32_t version = type->tp_version_tag;
    Member *member = &members[(version * 37 ^ (uintptr_t)name >> 4) % (sizeof members / sizeof *members)];
    return DG_LIKELY(member->version == version && member->name == name) ? member : learn_member(member, type, name);
}

DG_INLINE PyDictKeysObject *shared_keys(PyTypeObject *type) { return ((PyHeapTypeObject *)type)->ht_cached_keys; }

/* The values of an instance that still uses its class's keys. Brings `member->index` up to date. */
DG_INLINE PyDictValues *shared_values(PyObject *o, Member *member) {
    PyDictValues *values = member->storage == SHARED_KEYS ? dg_instance_values(o) : NULL;
    if (values && member->index < 0) {
        PyDictKeysObject *keys = shared_keys(Py_TYPE(o));
        if (DG_UNLIKELY(keys->dk_nentries != member->key_count)) {
            member->key_count = keys->dk_nentries;
            member->index = find_name_entry(keys, member->name);
        }
    }
    return values;
}

/* The dict of an instance that has no shared values: NULL if it has none yet. */
DG_INLINE PyObject *instance_dict(PyObject *o, Member *member) {
    if (member->storage == NO_ATTRIBUTES) return NULL;
    if (member->storage != DICT_AT_OFFSET) return ((PyObject **)o)[-3];
    Py_ssize_t offset = Py_TYPE(o)->tp_dictoffset;
    return offset > 0 ? *(PyObject **)((char *)o + offset) : *_PyObject_GetDictPtr(o);
}

/* The instance's own attribute, for a member that it can hide: NULL if it has none. */
DG_INLINE PyObject *own_attribute(PyObject *o, Member *member) {
    PyDictValues *values = shared_values(o, member);
    if (values) return member->index < 0 ? NULL : values->values[member->index];
    PyObject *dict = instance_dict(o, member);
    return dict ? find_in_dict(dict, (Ref)member->name) : NULL;
}

DG_INLINE bool is_still_a_value(Member *member) {
    return member->kind == MEMBER_VALUE && !Py_TYPE(member->descriptor)->tp_descr_get;
}

/* A number that stands for the set of a dict's keys and their places, or NO_VERSION. */
static uint32_t keys_version(PyObject *dict) {
    PyDictKeysObject *keys = ((PyDictObject *)dict)->ma_keys;
    if (keys->dk_kind != DICT_KEYS_UNICODE || keys->dk_nentries == 0) return NO_VERSION;
    if (keys->dk_version) return keys->dk_version;
#if PY_MINOR_VERSION == 11
    /* The interpreter's counter is private. It counts up from 2, so ours counts down. */
    static uint32_t next = NO_VERSION - 1;
    if (next > UINT32_MAX / 2) keys->dk_version = next--;
#else
    uint32_t *next = &_PyRuntime.interpreters.main->dict_state.next_keys_version;
    if (*next && *next != NO_VERSION) keys->dk_version = (*next)++;
#endif
    return keys->dk_version ? keys->dk_version : NO_VERSION;
}

/* Looks a name up in a namespace, and gives the offset of its value among the keys. */
DG_INLINE PyObject *find_variable(PyObject *dict, PyObject *name, uint32_t *offset) {
    PyDictKeysObject *keys = ((PyDictObject *)dict)->ma_keys;
    Py_ssize_t index = find_name_entry(keys, name);
    if (index < 0) return index == ABSENT ? NULL : DG_UNKNOWN;
    PyObject **place = value_place((PyDictObject *)dict, index);
    *offset = (char *)place - (char *)keys;
    return *place;
}

/* `isinstance`, for classes whose metaclass has no opinion. */
static int find_instance(Ref v, PyObject *classes) {
    PyTypeObject *type = !dg_is_number(v) ? Py_TYPE(dg_object(v)) : dg_is_int(v) ? &PyLong_Type : &PyFloat_Type;
    bool is_tuple = PyTuple_CheckExact(classes);
    PyObject **candidates = is_tuple ? &PyTuple_GET_ITEM(classes, 0) : &classes;
    for (Py_ssize_t i = 0, count = is_tuple ? Py_SIZE(classes) : 1; i < count; i++) {
        if (candidates[i] == (PyObject *)type) return 1;
        if (!PyType_CheckExact(candidates[i]) || !type->tp_mro) return -1;
        for (Py_ssize_t j = 1; j < Py_SIZE(type->tp_mro); j++)
            if (PyTuple_GET_ITEM(type->tp_mro, j) == candidates[i]) return 1;
        /* An object may claim another class. */
        if (i > 0) continue;
        Member *claim = member_of(type, names.__class__);
        if (!claim->reads_plainly || claim->descriptor != object_class) return -1;
    }
    return 0;
}
