// Package webhook says how a cluster reaches Cascade's admission webhook, and what it sends there. It does no I/O.
package webhook

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
	"net"
	"time"
)

// Identity is how the webhook and a cluster know each other. All of it is derived from one of the installation's keys, so
// every replica has the same, and nothing has to be issued, stored or renewed.
type Identity struct {
	pathKey            []byte
	authority          *x509.Certificate
	signer, servingKey *ecdsa.PrivateKey
}

// NewIdentity derives the identity from a key. It uses P-256, which API servers in FIPS mode accept.
func NewIdentity(key []byte) (*Identity, error) {
	const size = 32
	derived, err := hkdf.Key(sha256.New, key, nil, "cascade admission v1", 3*size)
	if err != nil {
		return nil, err
	}
	// A cleared top bit keeps each number below the curve's order.
	derived[size] &= 0x7f
	derived[2*size] &= 0x7f
	signer, signerErr := ecdsa.ParseRawPrivateKey(elliptic.P256(), derived[size:2*size])
	servingKey, servingErr := ecdsa.ParseRawPrivateKey(elliptic.P256(), derived[2*size:])
	if err := errors.Join(signerErr, servingErr); err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "Cascade admission"}, SubjectKeyId: []byte("cascade"),
		NotBefore: time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC), NotAfter: time.Date(2120, 1, 1, 0, 0, 0, 0, time.UTC),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	// With no source of randomness the signature is that of RFC 6979, so the certificate always has the same bytes.
	raw, err := x509.CreateCertificate(nil, template, template, signer.Public(), signer)
	if err != nil {
		return nil, err
	}
	authority, err := x509.ParseCertificate(raw)
	return &Identity{pathKey: derived[:size], authority: authority, signer: signer, servingKey: servingKey}, err
}

// Authority is the certificate that the API server must trust, in PEM.
func (id *Identity) Authority() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: id.authority.Raw})
}

// Certificate returns a serving certificate for these names and addresses.
func (id *Identity) Certificate(hosts ...string) (*tls.Certificate, error) {
	template := &x509.Certificate{
		NotBefore: id.authority.NotBefore, NotAfter: id.authority.NotAfter,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, host := range hosts {
		if address := net.ParseIP(host); address != nil {
			template.IPAddresses = append(template.IPAddresses, address)
		} else if host != "" {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	raw, err := x509.CreateCertificate(rand.Reader, template, id.authority, id.servingKey.Public(), id.signer)
	return &tls.Certificate{Certificate: [][]byte{raw}, PrivateKey: id.servingKey}, err
}

// Path is where a cluster sends its reviews. It is the secret that shows them to be that cluster's.
func (id *Identity) Path(cluster string) string { return "/review/" + id.digest("path", cluster) }

// EnforcedPath is Path for the webhook that fails closed.
func (id *Identity) EnforcedPath(cluster string) string {
	return "/review/" + id.digest("enforced path", cluster)
}

// ProbeAnswer is the warning by which a probe knows that it has reached this installation.
func (id *Identity) ProbeAnswer(cluster string) string {
	return "Cascade " + id.digest("probe", cluster)[:8] + " sees this cluster's deletions"
}

func (id *Identity) digest(purpose, cluster string) string {
	mac := hmac.New(sha256.New, id.pathKey)
	mac.Write([]byte(purpose + " " + cluster))
	return fmt.Sprintf("%x", mac.Sum(nil))
}
