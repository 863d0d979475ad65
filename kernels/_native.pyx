# cython: language_level=3, boundscheck=False, wraparound=False, auto_pickle=False
"""The tokenizer, models and live memories of memrt.h, for Python. memrt.runtime is their public face."""

cimport cython
from cpython.list cimport PyList_GET_ITEM
from cpython.mem cimport PyMem_Free, PyMem_Malloc, PyMem_Realloc
from cpython.object cimport PyObject
from cpython.pystate cimport PyThreadState
from cpython.ref cimport Py_INCREF, Py_XDECREF
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_DecodeASCII, PyUnicode_DecodeUTF8, PyUnicode_GET_LENGTH
from libc.stdint cimport SIZE_MAX, UINT64_MAX, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, strlen

from collections import namedtuple
from operator import index

from memrt import errors, limits

include "binding/declarations.pxi"
include "binding/text.pxi"
include "binding/answer.pxi"
include "binding/report.pxi"
include "binding/store.pxi"
include "binding/graph.pxi"
include "binding/engine.pxi"
