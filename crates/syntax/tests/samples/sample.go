package sample

const (
	First = iota
	Second
)

var a, b = 1, 2

type (
	ID   int
	Name = string
)

// Server serves.
type Server[T any] struct {
	port int
}

type Reader interface {
	Read(p []byte) (int, error)
}

func (s *Server[T]) Start() error {
	var local int
	return nil
}

func New() {}
