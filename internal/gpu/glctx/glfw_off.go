//go:build cgo && linux && !glfw

package glctx

func glfwPlatforms() []Platform { return nil }
