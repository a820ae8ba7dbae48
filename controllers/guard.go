package controllers

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"syscall"
)

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// guard keeps whoever may create a ChainIndexer from aiming the operator at its own pod or at the cloud's metadata.
// It sees the address after name resolution, so neither DNS nor a redirect gets around it.
type guard struct {
	allowLoopback bool
}

var errForbiddenAddress = errors.New("forbidden address")

var (
	thisNetwork = netip.MustParsePrefix("0.0.0.0/8")
	nat64       = netip.MustParsePrefix("64:ff9b::/96")
	// The metadata services that are not link-local.
	metadataAddresses = []netip.Addr{
		netip.MustParseAddr("fd00:ec2::254"),   // AWS
		netip.MustParseAddr("fd00:ec2::23"),    // EKS Pod Identity
		netip.MustParseAddr("fd20:ce::254"),    // Google Cloud
		netip.MustParseAddr("168.63.129.16"),   // Azure
		netip.MustParseAddr("100.100.100.200"), // Alibaba Cloud
		netip.MustParseAddr("192.0.0.192"),     // Oracle Cloud
	}
)

func (g guard) control(_, address string, _ syscall.RawConn) error {
	target, err := netip.ParseAddrPort(address)
	if err != nil || !g.allows(target.Addr()) {
		return errForbiddenAddress
	}
	return nil
}

func (g guard) allows(ip netip.Addr) bool {
	ip = ip.WithZone("").Unmap()
	if nat64.Contains(ip) {
		ip = netip.AddrFrom4([4]byte(ip.AsSlice()[12:]))
	}
	if ip.IsLoopback() {
		return g.allowLoopback
	}
	return ip.IsGlobalUnicast() && !thisNetwork.Contains(ip) && !slices.Contains(metadataAddresses, ip)
}
