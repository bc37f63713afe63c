package formattest

// Zeiss is the start of a script for [Generate]. It defines txrm(name, views, more), which writes a scan with further
// streams by their paths. No library at hand writes OLE containers, so this follows Microsoft's [MS-CFB].
const Zeiss = `
import struct

def ole(name, streams, scatter=False):
    END, FREE = 0xFFFFFFFE, 0xFFFFFFFF
    def place(blocks, table, data, size):
        first, parts = len(blocks), [data[i:i + size].ljust(size, b'\0') for i in range(0, len(data), size)]
        places = first + (rng.permutation(len(parts)) if scatter else np.arange(len(parts)))
        blocks += parts
        table += [END] * len(parts)
        for part, at, following in zip(parts, places, list(places[1:]) + [END]):
            blocks[at], table[at] = part, following
        return places[0] if parts else END
    def words(values):
        return np.array(list(values) + [FREE] * (-len(values) % 128), '<u4').tobytes()
    sectors, fat, small, small_fat = [], [], [], []
    entries = {'': dict(kind=5, name='Root Entry')}
    for path, data in streams.items():
        parts = path.split('/')
        for depth in range(1, len(parts) + 1):
            key, parent = '/'.join(parts[:depth]), entries['/'.join(parts[:depth - 1])]
            if key not in entries:
                entries[key] = dict(kind=1, name=parts[depth - 1], right=parent.get('child', FREE))
                parent['child'] = len(entries) - 1
        start = place(small, small_fat, data, 64) if len(data) < 4096 else place(sectors, fat, data, 512)
        entries[path].update(kind=2, start=start, size=len(data))
    entries[''].update(start=place(sectors, fat, b''.join(small), 512), size=64 * len(small))
    small_table = place(sectors, fat, words(small_fat), 512)
    directory = place(sectors, fat, b''.join(struct.pack('<64sHBB3I36xIQ', e['name'].encode('utf-16-le'),
        2 * len(e['name']) + 2, e['kind'], 1, FREE, e.get('right', FREE), e.get('child', FREE), e.get('start', 0),
        e.get('size', 0)) for e in entries.values()), 512)
    tables = -(-len(sectors) // 127)
    head = struct.pack('<8s16x5H6x9I', bytes.fromhex('d0cf11e0a1b11ae1'), 0x3e, 3, 0xfffe, 9, 6,
        0, tables, directory, 0, 4096, small_table, -(-len(small_fat) // 128), END, 0)
    head += words(range(len(sectors), len(sectors) + tables))[:436]
    with open(name, 'wb') as f:
        f.write(head + b''.join(sectors) + words(fat + [0xFFFFFFFD] * tables))

def txrm(name, views, more={}, **options):
    "An int is stored as int32, a float or a list as float32, and None leaves a stream out."
    count, rows, columns = views.shape
    info = dict(NoOfImages=count, ImageHeight=rows, ImageWidth=columns, DataType={'u': 5, 'f': 10}[views.dtype.kind])
    streams = {'ImageInfo/' + k: v for k, v in info.items()}
    streams |= {'ImageData%d/Image%d' % (i // 100 + 1, i + 1): view for i, view in enumerate(views)} | more
    kinds = {int: '<i4', float: '<f4', list: '<f4'}
    streams = {k: np.asarray(v, kinds.get(type(v))).tobytes() for k, v in streams.items() if v is not None}
    ole(name, streams, **options)
`
