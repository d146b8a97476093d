/* Comparing and hashing the built-in values, and searching dicts and sets, without running Python code.
 *
 * A question that could run any gives -1 or DG_UNKNOWN instead.
 */

DG_INLINE bool is_text(Ref v) { return dg_has_type(v, &PyUnicode_Type) && PyUnicode_IS_COMPACT(dg_object(v)); }

DG_INLINE bool holds(int comparison, bool less, bool equal, bool greater) {
    /* For each of <, <=, ==, !=, > and >=, a bit for less, equal, greater and unordered. */
    static const uint8_t accepted[] = {1, 3, 2, 13, 4, 6};
    return accepted[comparison] & (less ? 1 : equal ? 2 : greater ? 4 : 8);
}

DG_INLINE bool as_real(Ref v, double *value) {
    int64_t whole;
    return as_float(v, value) || (as_int(v, &whole) && dg_is_exact(whole) && (*value = whole, true));
}

/* None, strings and numbers equal nothing of another of these kinds. Gives 0 for other values. */
DG_INLINE int atom_kind(Ref v) {
    if (dg_is_number(v)) return 1;
    PyTypeObject *type = Py_TYPE(dg_object(v));
    if (type == &PyLong_Type || type == &PyFloat_Type || type == &PyBool_Type) return 1;
    return type == &PyUnicode_Type ? 2 : dg_object(v) == Py_None ? 3 : 0;
}

static int order_tuples(PyObject *a, PyObject *b, int comparison, int depth);

DG_INLINE int order_within(Ref a, Ref b, int comparison, int depth) {
    int64_t i, j;
    double x, y;
    bool is_equality = comparison == Py_EQ || comparison == Py_NE;
    if (is_text(a) && is_text(b)) {
        PyObject *left = dg_object(a), *right = dg_object(b);
        if (is_equality) return (left == right || same_text(left, right)) == (comparison == Py_EQ);
        int sign = PyUnicode_Compare(left, right);
        return holds(comparison, sign < 0, sign == 0, sign > 0);
    }
    if (as_int(a, &i) && as_int(b, &j)) return holds(comparison, i<j, i == j, i> j);
    if (as_real(a, &x) && as_real(b, &y)) return holds(comparison, x<y, x == y, x> y);
    if (dg_has_type(a, &PyTuple_Type) && dg_has_type(b, &PyTuple_Type))
        return order_tuples(dg_object(a), dg_object(b), comparison, depth);
    if (!is_equality) return -1;
    int left = atom_kind(a), right = atom_kind(b);
    if (left && right && (left != right || left == 3)) return (left == right) == (comparison == Py_EQ);
    if (dg_is_number(a) || dg_is_number(b)) return -1;
    /* Objects that inherit `==` from `object` are equal only to themselves. */
    richcmpfunc by_identity = PyBaseObject_Type.tp_richcompare;
    if ((left || Py_TYPE(dg_object(a))->tp_richcompare == by_identity) && !(left && right) &&
        (right || Py_TYPE(dg_object(b))->tp_richcompare == by_identity))
        return (dg_object(a) == dg_object(b)) == (comparison == Py_EQ);
    return -1;
}

static int order_items(Ref a, Ref b, int comparison, int depth) { return order_within(a, b, comparison, depth); }
static int find_order(Ref a, Ref b, int comparison) { return order_within(a, b, comparison, 0); }

/* Equality as containers see it, where an object always equals itself. */
DG_INLINE int matches(PyObject *stored, Ref v, int depth) {
    if (!dg_is_number(v) && stored == dg_object(v)) return 1;
    return is_text((Ref)stored) && is_text(v) ? same_text(stored, dg_object(v))
                                              : order_items((Ref)stored, v, Py_EQ, depth);
}

enum { DEEPEST_TUPLE = 4 };

static int order_tuples(PyObject *a, PyObject *b, int comparison, int depth) {
    if (depth == DEEPEST_TUPLE) return -1;
    Py_ssize_t left = Py_SIZE(a), right = Py_SIZE(b);
    for (Py_ssize_t i = 0; i < left && i < right; i++) {
        PyObject *x = PyTuple_GET_ITEM(a, i), *y = PyTuple_GET_ITEM(b, i);
        int equal = matches(x, (Ref)y, depth + 1);
        if (equal < 0) return -1;
        if (equal) continue;
        if (comparison == Py_EQ || comparison == Py_NE) return comparison == Py_NE;
        return order_items((Ref)x, (Ref)y, comparison, depth + 1);
    }
    return holds(comparison, left<right, left == right, left> right);
}

static Py_hash_t hash_object(PyObject *o, int depth);

DG_INLINE Py_hash_t hash_within(Ref key, int depth) {
    int64_t value;
    if (dg_has_type(key, &PyUnicode_Type) && DG_LIKELY(((PyASCIIObject *)dg_object(key))->hash != -1))
        return ((PyASCIIObject *)dg_object(key))->hash;
    /* An int is its own hash below the modulus, but -1 stands for an error. */
    if (as_int(key, &value) && (uint64_t)value + (1ull << 60) < 1ull << 61) return value == -1 ? -2 : value;
    return dg_is_number(key) ? -1 : hash_object(dg_object(key), depth);
}

/* A tuple's hash is CPython's variant of xxHash, which `layouts_hold` checks. */
static Py_hash_t hash_object(PyObject *o, int depth) {
    const uint64_t PRIME_1 = 11400714785074694791u, PRIME_2 = 14029467366897019727u, PRIME_5 = 2870177450012600261u;
    hashfunc own = Py_TYPE(o)->tp_hash;
    if (own != PyTuple_Type.tp_hash) return own == PyBaseObject_Type.tp_hash || atom_kind((Ref)o) ? own(o) : -1;
    if (depth == DEEPEST_TUPLE) return -1;
    uint64_t mixed = PRIME_5;
    for (Py_ssize_t i = 0; i < Py_SIZE(o); i++) {
        Py_hash_t item = hash_within((Ref)PyTuple_GET_ITEM(o, i), depth + 1);
        if (item == -1) return -1;
        mixed += item * PRIME_2;
        mixed = (mixed << 31 | mixed >> 33) * PRIME_1;
    }
    return mixed + (Py_SIZE(o) ^ PRIME_5 ^ 3527539);
}

DG_INLINE Py_hash_t find_hash(Ref key) { return hash_within(key, 0); }

DG_INLINE Py_ssize_t entry_at(PyDictKeysObject *keys, size_t slot) {
    int width = keys->dk_log2_index_bytes - keys->dk_log2_size;
    if (width == 0) return ((int8_t *)keys->dk_indices)[slot];
    if (width == 1) return ((int16_t *)keys->dk_indices)[slot];
    return width == 2 ? ((int32_t *)keys->dk_indices)[slot] : ((int64_t *)keys->dk_indices)[slot];
}

enum { ABSENT = -1, UNDECIDED = -2 };

/* The index of a key's entry. It follows CPython's sequence of probes. */
DG_INLINE Py_ssize_t find_entry(PyDictKeysObject *keys, Ref key, Py_hash_t hash) {
    size_t mask = ((size_t)1 << keys->dk_log2_size) - 1, perturbation = hash;
    bool is_general = keys->dk_kind == DICT_KEYS_GENERAL;
    for (size_t slot = hash & mask;; slot = (slot * 5 + (perturbation >>= 5) + 1) & mask) {
        Py_ssize_t index = entry_at(keys, slot);
        if (index == DKIX_EMPTY) return ABSENT;
        if (index < 0) continue;
        PyObject *stored = is_general ? DK_ENTRIES(keys)[index].me_key : DK_UNICODE_ENTRIES(keys)[index].me_key;
        if (DG_LEND(stored) == (key | DG_LENT)) return index;
        if ((is_general ? DK_ENTRIES(keys)[index].me_hash : ((PyASCIIObject *)stored)->hash) != hash) continue;
        if (dg_is_int(key) && PyLong_CheckExact(stored) && dg_is_compact(stored) &&
            dg_compact_value(stored) == dg_untag_int(key))
            return index;
        int equal = order_items((Ref)stored, key, Py_EQ, 0);
        if (equal) return equal > 0 ? index : UNDECIDED;
    }
}

DG_INLINE PyObject **value_place(PyDictObject *dict, Py_ssize_t index) {
    PyDictKeysObject *keys = dict->ma_keys;
    if (keys->dk_kind == DICT_KEYS_GENERAL) return &DK_ENTRIES(keys)[index].me_value;
    return dict->ma_values ? &dict->ma_values->values[index] : &DK_UNICODE_ENTRIES(keys)[index].me_value;
}

OUTLINED PyObject *search_dict(PyObject *dict, Ref key) {
    Py_hash_t hash = find_hash(key);
    if (DG_UNLIKELY(hash == -1)) return DG_UNKNOWN;
    Py_ssize_t index = find_entry(((PyDictObject *)dict)->ma_keys, key, hash);
    return index >= 0 ? *value_place((PyDictObject *)dict, index) : index == ABSENT ? NULL : DG_UNKNOWN;
}

/* The entry of a string among keys that are all strings, as far as identity and hashes can tell. */
DG_INLINE Py_ssize_t find_identical_text(PyDictKeysObject *keys, Ref key) {
    if (keys->dk_kind != DICT_KEYS_UNICODE || !dg_has_type(key, &PyUnicode_Type)) return UNDECIDED;
    Py_hash_t hash = ((PyASCIIObject *)dg_object(key))->hash;
    size_t mask = ((size_t)1 << keys->dk_log2_size) - 1, perturbation = hash;
    PyDictUnicodeEntry *entries = DK_UNICODE_ENTRIES(keys);
    for (size_t slot = hash & mask; hash != -1; slot = (slot * 5 + (perturbation >>= 5) + 1) & mask) {
        Py_ssize_t index = entry_at(keys, slot);
        if (index == DKIX_EMPTY) return ABSENT;
        if (index < 0) continue;
        if (entries[index].me_key == dg_object(key)) return index;
        if (((PyASCIIObject *)entries[index].me_key)->hash == hash) break;
    }
    return UNDECIDED;
}

/* Gives NULL for a key that is absent. */
static PyObject *find_in_dict(PyObject *dict, Ref key) {
    PyDictKeysObject *keys = ((PyDictObject *)dict)->ma_keys;
    Py_ssize_t index = find_identical_text(keys, key);
    return index >= 0 ? DK_UNICODE_ENTRIES(keys)[index].me_value : index == ABSENT ? NULL : search_dict(dict, key);
}

static PyObject *find_text_key(PyDictObject *dict, PyObject *key) { return find_in_dict((PyObject *)dict, (Ref)key); }

static Py_ssize_t find_name_entry(PyDictKeysObject *keys, PyObject *name) {
    return find_entry(keys, (Ref)name, find_hash((Ref)name));
}

static int find_in_set(PySetObject *set, Ref key) {
    enum { LINEAR_PROBES = 9 };
    Py_hash_t hash = find_hash(key);
    if (hash == -1) return -1;
    size_t mask = set->mask, perturbation = hash;
    for (size_t slot = hash & mask;; slot = (slot * 5 + 1 + (perturbation >>= 5)) & mask) {
        setentry *entry = &set->table[slot], *last = slot + LINEAR_PROBES <= mask ? entry + LINEAR_PROBES : entry;
        for (; entry <= last; entry++) {
            if (!entry->key) return 0;
            int equal = entry->hash == hash ? matches(entry->key, key, 0) : 0;
            if (equal) return equal;
        }
    }
}

static int find_membership(Ref item, PyObject *container) {
    PyTypeObject *type = Py_TYPE(container);
    if (type->tp_as_sequence && type->tp_as_sequence->sq_contains == PyDict_Type.tp_as_sequence->sq_contains) {
        PyObject *value = find_in_dict(container, item);
        return value == DG_UNKNOWN ? -1 : value != NULL;
    }
    if (type == &PySet_Type || type == &PyFrozenSet_Type) return find_in_set((PySetObject *)container, item);
    if (type == &PyTuple_Type || type == &PyList_Type) {
        PyObject **items = PySequence_Fast_ITEMS(container);
        for (Py_ssize_t i = 0; i < Py_SIZE(container); i++) {
            int equal = matches(items[i], item, 0);
            if (equal) return equal;
        }
        return 0;
    }
    if (!is_text((Ref)container) || !is_text(item)) return -1;
    PyObject *part = dg_object(item);
    if (PyUnicode_GET_LENGTH(part) == 1 && PyUnicode_IS_ASCII(part) && PyUnicode_IS_ASCII(container))
        return memchr(PyUnicode_DATA(container), *(char *)PyUnicode_DATA(part), PyUnicode_GET_LENGTH(container)) !=
               NULL;
    return PyUnicode_Contains(container, part);
}

static PyTypeObject *deque_type;

static bool is_deque(PyTypeObject *type) {
    if (type == deque_type) return true;
    if (deque_type || !(type->tp_flags & Py_TPFLAGS_IMMUTABLETYPE) || strcmp(type->tp_name, "collections.deque"))
        return false;
    deque_type = (PyTypeObject *)Py_NewRef(type);
    return true;
}

static int64_t find_length(PyObject *o) {
    PyTypeObject *type = Py_TYPE(o);
    if (type == &PyList_Type || type == &PyTuple_Type || type == &PyBytes_Type || type == &PyByteArray_Type)
        return Py_SIZE(o);
    if (is_text((Ref)o)) return PyUnicode_GET_LENGTH(o);
    if (type == &PyDict_Type) return PyDict_GET_SIZE(o);
    if (type == &PySet_Type || type == &PyFrozenSet_Type) return PySet_GET_SIZE(o);
    return is_deque(type) ? Py_SIZE(o) : -1;
}

static int find_truth(PyObject *o) {
    PyTypeObject *type = Py_TYPE(o);
    if (type == &PyLong_Type || type == &PyBool_Type) return dg_signed_size(o) != 0;
    if (type == &PyFloat_Type) return PyFloat_AS_DOUBLE(o) != 0;
    if (o == Py_None) return 0;
    if (!(type->tp_as_number && type->tp_as_number->nb_bool) &&
        !(type->tp_as_mapping && type->tp_as_mapping->mp_length) &&
        !(type->tp_as_sequence && type->tp_as_sequence->sq_length))
        return 1;
    int64_t length = find_length(o);
    return length < 0 ? -1 : length != 0;
}

/* `text.startswith(affix)` for a direction of -1, and `endswith` for 1. */
static int find_affix(PyObject *text, Ref affix, int direction) {
    if (!is_text((Ref)text) || !is_text(affix)) return -1;
    return PyUnicode_Tailmatch(text, dg_object(affix), 0, PY_SSIZE_T_MAX, direction);
}

static bool belongs_to_module(PyObject *function, const char *name) {
    PyObject *module = PyCFunction_GET_SELF(function);
    PyModuleDef *definition = module && PyModule_CheckExact(module) ? PyModule_GetDef(module) : NULL;
    return definition && !strcmp(definition->m_name, name);
}

/* Whether an object is the function of this name in the `math` module. If so, `memo` keeps it. */
static bool find_math(PyObject **memo, PyObject *function, const char *name) {
    if (!PyCFunction_CheckExact(function) || !belongs_to_module(function, "math")) return false;
    return !strcmp(((PyCFunctionObject *)function)->m_ml->ml_name, name) && (*memo = Py_NewRef(function));
}
