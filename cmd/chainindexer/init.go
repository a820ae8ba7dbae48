package main

type initCmd struct {
	endpointFlags
}
