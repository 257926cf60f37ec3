package pdf

// Some MinGW distributions do not link pthread by default. The toolchain must target the UCRT, like the MuPDF in go-fitz.

// #cgo LDFLAGS: -lpthread
import "C"
