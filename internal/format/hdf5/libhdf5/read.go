package libhdf5

import "unsafe"

// Chunk tells how a chunk is stored.
type Chunk struct {
	Address int64
	Size    uint64
	// Skipped has bit i set if the writer left out filter i, as for data that would not shrink.
	Skipped uint32
}

// read answers a question about a dataset's samples.
func (s *session) read(q Question, data []byte) (c Chunk, err error) {
	id, ok := s.datasets[q.Object.Path]
	if !ok {
		if id = h5dOpen(s.id, q.Object.Path, objectAccess); id < 0 {
			return c, s.explain(q.Object.Path, 0)
		}
		s.datasets[q.Object.Path] = id
	}
	var origin coordinates
	copy(origin[:], q.Origin)
	var status int32
	switch q.Op {
	case FindChunk:
		status = h5dGetChunkInfoByCoord(id, &origin[0], &c.Skipped, &c.Address, &c.Size)
	case SizeChunk:
		status = h5dGetChunkStorageSize(id, &origin[0], &c.Size)
	case ReadChunk:
		status = h5dReadChunk(id, defaults, &origin[0], &c.Skipped, &data[0])
	default:
		return c, readBox(id, origin, q.Count, data)
	}
	if status < 0 {
		return c, lastError()
	}
	return c, nil
}

func readBox(dataset hid, origin coordinates, lengths []uint64, data []byte) error {
	var count coordinates
	copy(count[:], lengths)
	t, space, memory := h5dGetType(dataset), h5dGetSpace(dataset), h5sCreateSimple(int32(len(lengths)), &count[0], nil)
	defer release(t, space, memory)
	if sampleOf(t).Converted {
		t = nativeDouble
	}
	const set = 0
	if len(lengths) > 0 && h5sSelectHyperslab(space, set, &origin[0], nil, &count[0], nil) < 0 ||
		h5dRead(dataset, t, memory, space, defaults, unsafe.Pointer(&data[0])) < 0 {
		return lastError()
	}
	return nil
}
