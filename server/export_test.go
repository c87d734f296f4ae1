package server

import "github.com/fastrq/fastrq-embedded/internal/command"

// Groups returns every command of the server.
func (s *Server) Groups() []command.Group { return s.host.Table().Groups() }

const MaxUnread = maxUnread
