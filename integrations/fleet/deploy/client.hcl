# What a Nomad client needs for race.nomad.hcl.

client {
  # It caps every job's kill_timeout, and its default of 30 s would cut draining matches short.
  max_kill_timeout = "61m"

  host_network "loopback" {
    cidr = "127.0.0.0/8"
  }
}

plugin "raw_exec" {
  config {
    enabled = true
  }
}
