//go:build cgo

package glctx

import (
	"cmp"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	eglDRMDeviceFile = 0x3233
	eglDRMRenderNode = 0x3377
	eglDeviceUUID    = 0x335c
)

// vendors has the PCI number of each vendor whose GPUs can be granted.
var vendors = map[string]string{"0x10de": "nvidia", "0x1002": "amd", "0x8086": "intel"}

// identify asks EGL and the kernel about a device.
func (e *egl) identify(device uintptr) identity {
	var id identity
	extensions := strings.Fields(e.queryDeviceString(device, eglExtensions))
	has := func(name string) bool { return slices.Contains(extensions, name) }
	if has("EGL_MESA_device_software") {
		return id
	}
	if has("EGL_EXT_device_persistent_id") && e.queryDeviceBinary != nil {
		var uuid [16]byte
		var size int32
		if e.queryDeviceBinary(device, eglDeviceUUID, int32(len(uuid)), &uuid[0], &size) != 0 {
			id.uuid = hex.EncodeToString(uuid[:])
		}
	}
	if has("EGL_NV_device_cuda") {
		id.vendor = "nvidia"
		id.bus, id.model = nvidiaCard(id.uuid)
	}
	var file string
	if has("EGL_EXT_device_drm_render_node") {
		file = e.queryDeviceString(device, eglDRMRenderNode)
	}
	if file == "" && has("EGL_EXT_device_drm") {
		file = e.queryDeviceString(device, eglDRMDeviceFile)
	}
	if folder, err := filepath.EvalSymlinks(filepath.Join("/sys/class/drm", filepath.Base(file),
		"device")); file != "" && err == nil {
		vendor, _ := os.ReadFile(filepath.Join(folder, "vendor"))
		model, _ := os.ReadFile(filepath.Join(folder, "device"))
		driver, _ := os.Readlink(filepath.Join(folder, "driver"))
		id.bus, id.model = cmp.Or(id.bus, filepath.Base(folder)), cmp.Or(id.model, string(model))
		id.foreign = id.vendor == "" && filepath.Base(driver) == "nvidia"
		id.vendor = cmp.Or(id.vendor, vendors[strings.TrimSpace(string(vendor))])
	}
	id.vendor = cmp.Or(id.vendor, "other")
	return id
}

// nvidiaCard finds a GPU in its driver's list, since a headless node may have no DRM files.
func nvidiaCard(uuid string) (bus, model string) {
	files, _ := filepath.Glob("/proc/driver/nvidia/gpus/*/information")
	for _, file := range files {
		if text, _ := os.ReadFile(file); uuid != "" &&
			strings.Contains(strings.ReplaceAll(string(text), "-", ""), uuid) {
			model, _, _ = strings.Cut(string(text), "\n") // its first line
			return filepath.Base(filepath.Dir(file)), model
		}
	}
	return "", ""
}
