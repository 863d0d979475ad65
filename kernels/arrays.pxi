# The array checks of _attention.pyx. An array that C can read as it stands costs no Python call and no copy.

cdef list shape_of(cnp.ndarray array):
    return [array.shape[axis] for axis in range(array.ndim)]


cdef cnp.ndarray as_array(source, str name):
    try:
        if hasattr(source, "detach"):  # a torch tensor, which may carry a gradient, or a type that numpy lacks
            source = source.detach()
            source = source.float() if source.is_floating_point() else source
        return np.asarray(source)
    except (TypeError, RuntimeError, ValueError) as error:
        kind = InputError if isinstance(error, ValueError) else InputTypeError
        raise kind(f"{name} cannot be read as an array on the CPU: {error}") from error


cdef inline bint has_float_rows(cnp.ndarray array) noexcept:
    cdef int last = array.ndim - 1
    return (cnp.PyArray_TYPE(array) == cnp.NPY_FLOAT32 and cnp.PyArray_ISBEHAVED_RO(array)
            and (last < 0 or array.shape[last] < 2 or array.strides[last] == sizeof(float)))


cdef inline cnp.ndarray as_floats(source, str name, bint contiguous):
    """Aligned float32 with contiguous rows, or wholly `contiguous`."""
    cdef cnp.ndarray array = <cnp.ndarray>source if cnp.PyArray_CheckExact(source) else as_array(source, name)
    if has_float_rows(array) and (not contiguous or cnp.PyArray_IS_C_CONTIGUOUS(array)):
        return array
    return copy_as_floats(array, name, contiguous)


cdef cnp.ndarray copy_as_floats(cnp.ndarray array, str name, bint contiguous):
    if array.dtype.kind not in "fiub":
        raise InputTypeError(f"{name} must hold real numbers, not {array.dtype}")
    with np.errstate(all="ignore"):  # padding may hold anything
        if not contiguous and array.ndim == 3 and array.strides[0] == 0:  # a broadcast memory is copied once
            return np.broadcast_to(np.array(array[:1], np.float32, order="C"), shape_of(array))
        return np.array(array, np.float32, order="C")


cdef inline memrt_rows rows_of(cnp.ndarray array) noexcept:
    cdef int rank = array.ndim
    cdef ptrdiff_t size = sizeof(float)
    return memrt_rows(<const float *>array.data, array.shape[rank - 1], array.strides[rank - 2] // size,
                      array.strides[0] // size if rank == 3 else 0)


cdef cnp.ndarray as_lengths(source, size_t queries, size_t slots):
    cdef cnp.ndarray given = <cnp.ndarray>source if cnp.PyArray_CheckExact(source) else as_array(source, "lengths")
    if not cnp.PyArray_ISINTEGER(given) and cnp.PyArray_SIZE(given):
        raise InputTypeError(f"lengths must hold integers, not {given.dtype}")
    if given.ndim != 1 or <size_t>given.shape[0] != queries:
        raise InputError(f"lengths {shape_of(given)} must have one number for each query: give [{queries}]")
    cdef int wanted = cnp.NPY_ARRAY_IN_ARRAY | cnp.NPY_ARRAY_FORCECAST
    cdef cnp.ndarray lengths = cnp.PyArray_FROM_OTF(given, cnp.NPY_INT64, wanted)
    cdef const int64_t *length = <const int64_t *>lengths.data
    cdef size_t b
    for b in range(queries):
        if not 0 <= length[b] <= <int64_t>slots:
            raise InputError(f"lengths[{b}] is {given[b]}: each must be from 0 to the number of slots, {slots}")
    return lengths


cdef inline cnp.ndarray new_floats(size_t rows, size_t columns):
    cdef cnp.npy_intp[2] shape = [rows, columns]
    return cnp.PyArray_SimpleNew(2, shape, cnp.NPY_FLOAT32)


cdef cnp.ndarray as_output(out, size_t rows, size_t columns):
    if out is None:
        return new_floats(rows, columns)
    if not cnp.PyArray_Check(out):
        raise InputTypeError(f"out must be a numpy array, not {type(out).__name__}")
    cdef cnp.ndarray array = <cnp.ndarray>out
    if array.ndim != 2 or <size_t>array.shape[0] != rows or <size_t>array.shape[1] != columns:
        raise InputError(f"out {shape_of(array)} must have the result's shape, [{rows}, {columns}]")
    if cnp.PyArray_TYPE(array) != cnp.NPY_FLOAT32:
        raise InputError(f"out must be float32, not {array.dtype}")
    if not cnp.PyArray_ISCARRAY(array):
        raise InputError("out must be writable, C-contiguous, aligned and in native byte order, as np.empty makes it")
    return array


cdef int check_apart(cnp.ndarray out, cnp.ndarray source, str name) except -1:
    """Refuses an `out` that lies anywhere between the first and the last byte of `source`."""
    if source is None:
        return 0
    cdef size_t low = <size_t>source.data, high = low + cnp.PyArray_ITEMSIZE(source)
    cdef size_t start = <size_t>out.data, end = start + out.shape[0] * out.shape[1] * sizeof(float)
    cdef int axis
    for axis in range(source.ndim):
        if source.shape[axis] == 0:
            return 0
        if source.strides[axis] < 0:
            low += (source.shape[axis] - 1) * source.strides[axis]
        else:
            high += (source.shape[axis] - 1) * source.strides[axis]
    if max(low, start) < min(high, end):
        raise InputError(f"out overlaps {name}, which would change while it is read: give an array of its own")
    return 0
