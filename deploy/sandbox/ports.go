package sandbox

import (
	"errors"
	"math/rand/v2"
	"net"
	"sync"
)

// Ports lie below the range from which kernels serve port 0 and outgoing connections, so neither takes one while its
// server is stopped.
const firstPort, portCount = 20000, 12000

// portSet hands out TCP ports. It holds the UDP port of the same number as a lock that every sandbox on the machine
// honours and that dies with the process.
type portSet struct {
	mu    sync.Mutex
	locks []*net.UDPConn
}

func (p *portSet) reserve() (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	loopback := net.IPv4(127, 0, 0, 1)
	var last error
	for range 200 {
		port := firstPort + rand.IntN(portCount)
		lock, err := net.ListenUDP("udp4", &net.UDPAddr{IP: loopback, Port: port})
		if err != nil {
			last = err
			continue
		}
		probe, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: loopback, Port: port})
		if err != nil {
			last = errors.Join(err, lock.Close())
			continue
		}
		p.locks = append(p.locks, lock)
		return port, probe.Close()
	}
	return 0, errors.Join(errors.New("no free port on loopback"), last)
}

func (p *portSet) release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, lock := range p.locks {
		_ = lock.Close()
	}
	p.locks = nil
}
