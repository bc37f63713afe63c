package libhdf5

import "unsafe"

// The library's functions and globals, under their own names. They are set when it loads.
var (
	h5fOpen      func(name string, flags uint32, access hid) hid
	h5fGetName   func(object hid, name *byte, size uintptr) int
	h5iGetType   func(id hid) int32
	h5freeMemory func(p *byte) int32

	h5oOpen    func(at hid, path string, access hid) hid
	h5rCreate  func(address *int64, at hid, path string, kind int32, space hid) int32
	h5lExists  func(at hid, path string, access hid) int32
	h5lGetInfo func(at hid, path string, info *linkInfo, access hid) int32
	h5lGetVal  func(at hid, path string, value *byte, size uintptr, access hid) int32
	h5lIterate func(at hid, group string, index, order int32, next *uint64, visit, data uintptr, access hid) int32

	h5aOpen     func(at hid, object, name string, access, linkAccess hid) hid
	h5aGetType  func(attribute hid) hid
	h5aGetSpace func(attribute hid) hid
	h5aRead     func(attribute, memoryType hid, buf unsafe.Pointer) int32

	h5dOpen                func(at hid, path string, access hid) hid
	h5dGetType             func(dataset hid) hid
	h5dGetSpace            func(dataset hid) hid
	h5dGetCreatePlist      func(dataset hid) hid
	h5dGetOffset           func(dataset hid) int64
	h5dGetStorageSize      func(dataset hid) uint64
	h5dGetNumChunks        func(dataset, space hid, count *uint64) int32
	h5dGetChunkStorageSize func(dataset hid, origin, size *uint64) int32
	h5dGetChunkInfoByCoord func(dataset hid, origin *uint64, skipped *uint32, address *int64, size *uint64) int32
	h5dReadChunk           func(dataset, transfer hid, origin *uint64, skipped *uint32, buf *byte) int32
	h5dRead                func(dataset, memoryType, memorySpace, fileSpace, transfer hid, buf unsafe.Pointer) int32

	h5pCreate           func(class hid) hid
	h5pSetFileLocking   func(access hid, use, ignoreWhenDisabled bool) int32 // nil before 1.10.7
	h5pSetChunkCache    func(access hid, slots, bytes uintptr, eviction float64) int32
	h5pSetElinkCallback func(access hid, visit, data uintptr) int32
	h5pGetLayout        func(creation hid) int32
	h5pGetChunk         func(creation hid, rank int32, shape *uint64) int32
	h5pGetChunkOpts     func(creation hid, options *uint32) int32
	h5pGetExternalCount func(creation hid) int32
	h5pGetExternal      func(creation hid, index uint32, size uintptr, name *byte, offset *int64, bytes *uint64) int32
	h5pGetNfilters      func(creation hid) int32
	h5pGetFilter        func(creation hid, index uint32, flags *uint32, count *uintptr, values *uint32,
		size uintptr, name *byte, config *uint32) int32
	h5pGetVirtualCount    func(creation hid, count *uintptr) int32
	h5pGetVirtualVspace   func(creation hid, index uintptr) hid
	h5pGetVirtualSrcspace func(creation hid, index uintptr) hid
	h5pGetVirtualFilename func(creation hid, index uintptr, name *byte, size uintptr) int
	h5pGetVirtualDsetname func(creation hid, index uintptr, name *byte, size uintptr) int
	h5zFilterAvail        func(filter int32) int32

	h5sCreateSimple         func(rank int32, shape, limits *uint64) hid
	h5sGetSimpleExtentDims  func(space hid, shape, limits *uint64) int32
	h5sGetSimpleExtentCount func(space hid) int64
	h5sSelectHyperslab      func(space hid, operation int32, start, stride, count, block *uint64) int32
	h5sGetSelectType        func(space hid) int32
	h5sIsRegularHyperslab   func(space hid) int32
	h5sGetRegularHyperslab  func(space hid, start, stride, count, block *uint64) int32
	h5sGetSelectBlocks      func(space hid) int64
	h5sGetSelectBlockList   func(space hid, first, count uint64, corners *uint64) int32
	h5sGetSelectCount       func(space hid) int64

	h5tGetClass      func(t hid) int32
	h5tGetSize       func(t hid) uintptr
	h5tGetSign       func(t hid) int32
	h5tGetOrder      func(t hid) int32
	h5tGetPrecision  func(t hid) uintptr
	h5tGetEbias      func(t hid) uintptr
	h5tIsVariableStr func(t hid) int32

	nativeDouble, fileAccessClass, datasetAccessClass hid
	// The minor numbers of errors. The first is 0 before 1.10.7.
	cannotLock, truncated hid
)

// linkInfo has room for H5L_info_t of any version. The kind always comes first.
type linkInfo struct {
	kind int32
	_    [15]uint64
}

func calls() symbols {
	return symbols{
		"H5Fopen": &h5fOpen, "H5Fget_name": &h5fGetName,
		"H5Iget_type": &h5iGetType, "H5free_memory": &h5freeMemory,

		"H5Oopen": &h5oOpen, "H5Rcreate": &h5rCreate, "H5Lexists": &h5lExists,
		"H5Lget_info2|H5Lget_info": &h5lGetInfo,
		"H5Lget_val":               &h5lGetVal, "H5Literate_by_name2|H5Literate_by_name": &h5lIterate,

		"H5Aopen_by_name": &h5aOpen, "H5Aget_type": &h5aGetType, "H5Aget_space": &h5aGetSpace,
		"H5Aread": &h5aRead,

		"H5Dopen2": &h5dOpen, "H5Dget_type": &h5dGetType, "H5Dget_space": &h5dGetSpace,
		"H5Dget_create_plist": &h5dGetCreatePlist, "H5Dget_offset": &h5dGetOffset,
		"H5Dget_storage_size": &h5dGetStorageSize, "H5Dget_num_chunks": &h5dGetNumChunks,
		"H5Dget_chunk_storage_size": &h5dGetChunkStorageSize, "H5Dget_chunk_info_by_coord": &h5dGetChunkInfoByCoord,
		"H5Dread_chunk1|H5Dread_chunk": &h5dReadChunk, "H5Dread": &h5dRead,

		"H5Pcreate": &h5pCreate, "H5Pset_file_locking?": &h5pSetFileLocking, "H5Pset_chunk_cache": &h5pSetChunkCache,
		"H5Pset_elink_cb": &h5pSetElinkCallback, "H5Pget_layout": &h5pGetLayout, "H5Pget_chunk": &h5pGetChunk,
		"H5Pget_chunk_opts": &h5pGetChunkOpts, "H5Pget_external_count": &h5pGetExternalCount,
		"H5Pget_external": &h5pGetExternal,
		"H5Pget_nfilters": &h5pGetNfilters, "H5Pget_filter2": &h5pGetFilter,
		"H5Pget_virtual_count": &h5pGetVirtualCount, "H5Pget_virtual_vspace": &h5pGetVirtualVspace,
		"H5Pget_virtual_srcspace": &h5pGetVirtualSrcspace, "H5Pget_virtual_filename": &h5pGetVirtualFilename,
		"H5Pget_virtual_dsetname": &h5pGetVirtualDsetname, "H5Zfilter_avail": &h5zFilterAvail,

		"H5Screate_simple": &h5sCreateSimple, "H5Sget_simple_extent_dims": &h5sGetSimpleExtentDims,
		"H5Sget_simple_extent_npoints": &h5sGetSimpleExtentCount, "H5Sselect_hyperslab": &h5sSelectHyperslab,
		"H5Sget_select_type": &h5sGetSelectType, "H5Sis_regular_hyperslab": &h5sIsRegularHyperslab,
		"H5Sget_regular_hyperslab": &h5sGetRegularHyperslab, "H5Sget_select_npoints": &h5sGetSelectCount,
		"H5Sget_select_hyper_nblocks": &h5sGetSelectBlocks, "H5Sget_select_hyper_blocklist": &h5sGetSelectBlockList,

		"H5Tget_class": &h5tGetClass, "H5Tget_size": &h5tGetSize, "H5Tget_sign": &h5tGetSign, "H5Tget_order": &h5tGetOrder,
		"H5Tget_precision": &h5tGetPrecision, "H5Tget_ebias": &h5tGetEbias,
		"H5Tis_variable_str": &h5tIsVariableStr,

		"H5T_NATIVE_DOUBLE_g": &nativeDouble, "H5P_CLS_FILE_ACCESS_ID_g": &fileAccessClass,
		"H5P_CLS_DATASET_ACCESS_ID_g": &datasetAccessClass,
		"H5E_CANTLOCKFILE_g?":         &cannotLock, "H5E_TRUNCATED_g": &truncated,
	}
}
