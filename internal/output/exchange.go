package output

import (
	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/format/hdf5/h5"
	"github.com/tomogl/tomogl/internal/format/header"
)

// exchange is an HDF5 file in the Data Exchange layout: a volume, or with scan
// set, projections.
type exchange struct{ scan *Scan }

func newExchangeStore(j *job) store { return flat(exchange{j.Scan})(j) }

func (exchange) Start() int64 { return h5.Start }

func (f exchange) Frame(v header.Volume) (head, tail []byte) {
	data := h5.Node{Name: "data", Value: h5.Streamed(v.Type, v.Shape)}
	if v.Unit != "" {
		data.Attributes = append(data.Attributes, text("units", v.Unit))
	}
	if v.Scale != 1 || v.Offset != 0 { // the names that netCDF readers apply
		data.Attributes = append(data.Attributes,
			h5.Attribute{Name: "scale_factor", Value: h5.Number(v.Scale)}, h5.Attribute{Name: "add_offset", Value: h5.Number(v.Offset)})
	}
	root := volumeTree(v, data)
	if f.scan != nil {
		root = f.scanTree(v, data)
	}
	root.Children = append(root.Children, group("process", h5.Node{Name: "tomogl", Value: h5.Text(string(v.Metadata))}))
	return h5.Encode(root, v.Bytes())
}

// volumeTree marks the volume as what NeXus viewers show first.
func volumeTree(v header.Volume, data h5.Node) h5.Node {
	if size := v.VoxelSize(header.Micrometres); size != nil { // the name that Fiji reads
		data.Attributes = append(data.Attributes, h5.Attribute{Name: "element_size_um", Value: h5.Numbers(size)})
	}
	plot := group("exchange", data)
	if v.Times != nil {
		times := h5.Node{Name: "time", Value: h5.Numbers(v.Times)}
		if v.Seconds {
			times = quantity(times.Name, times.Value, "s")
		}
		plot.Children = append(plot.Children, times)
	}
	plot.Attributes = []h5.Attribute{text("NX_class", "NXdata"), text("signal", "data")}
	return h5.Node{Attributes: []h5.Attribute{text("default", "exchange")}, Children: []h5.Node{plot}}
}

func (f exchange) scanTree(v header.Volume, data h5.Node) h5.Node {
	const axes = "theta:y:x"
	data.Attributes = append(data.Attributes, text("axes", axes))
	scan := group("exchange", data)
	addFrames := func(name string, frames array.Array) {
		if frames.Len() > 0 {
			scan.Children = append(scan.Children, h5.Node{Name: name, Value: h5.Array(frames)})
		}
	}
	addFrames("data_white", f.scan.Flats)
	addFrames("data_dark", f.scan.Darks)
	if len(f.scan.Degrees) > 0 {
		scan.Children = append(scan.Children, quantity("theta", h5.Numbers(f.scan.Degrees), "degrees"))
	}
	root := group("", scan)
	implements := "exchange:process"
	if size := v.VoxelSize(header.Micrometres); size != nil {
		resolution := quantity("resolution", h5.Number(size[len(size)-1]), "um")
		root.Children = append(root.Children,
			group("measurement", group("instrument", group("detection_system", group("objective", resolution)))))
		implements = "exchange:measurement:process"
	}
	root.Children = append(root.Children, h5.Node{Name: "implements", Value: h5.Text(implements)})
	return root
}

func group(name string, children ...h5.Node) h5.Node { return h5.Node{Name: name, Children: children} }

func text(name, value string) h5.Attribute { return h5.Attribute{Name: name, Value: h5.Text(value)} }

func quantity(name string, value *h5.Value, unit string) h5.Node {
	return h5.Node{Name: name, Value: value, Attributes: []h5.Attribute{text("units", unit)}}
}
