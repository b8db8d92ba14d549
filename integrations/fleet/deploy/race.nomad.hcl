# Servers of a game under Nomad. Each client needs what client.hcl has, and the key is a variable:
#
#   nomad var put nomad/jobs/race key="$(openssl rand -hex 32)"
#   nomad job run -var program=/opt/race/race-server -var data=/var/lib/race race.nomad.hcl

variable "program" {
  type = string
}

variable "data" {
  description = "A folder that outlives the allocations"
  type        = string
}

variable "servers" {
  type    = number
  default = 2
}

variable "control_network" {
  description = "The host network from which the matchmaker and Prometheus call. Keep it private"
  type        = string
  default     = "loopback"
}

job "race" {
  group "server" {
    count = var.servers

    network {
      port "control" {
        host_network = var.control_network
      }
    }

    service {
      name     = "race"
      provider = "nomad"
      port     = "control"

      check {
        name     = "healthy"
        type     = "http"
        path     = "/healthz"
        interval = "5s"
        timeout  = "2s"

        check_restart {
          limit = 3
        }
      }

      # A full server is not ready, which must not fail a deployment.
      check {
        name      = "ready"
        type      = "http"
        path      = "/readyz"
        interval  = "2s"
        timeout   = "2s"
        on_update = "ignore"
      }
    }

    update {
      # An old server drains before its place is taken, and that can last a whole match.
      healthy_deadline  = "70m"
      progress_deadline = "75m"
    }

    task "server" {
      driver      = "raw_exec"
      kill_signal = "SIGTERM"
      # Longer than --longest-s.
      kill_timeout = "61m"

      config {
        command = var.program
      }

      env {
        RETICK_FLEET_CONTROL  = "${NOMAD_ADDR_control}"
        RETICK_FLEET_BIND     = "${attr.unique.network.ip-address}"
        RETICK_FLEET_DATA     = var.data
        RETICK_FLEET_KEY_FILE = "${NOMAD_SECRETS_DIR}/key"
      }

      template {
        data        = "{{ with nomadVar \"nomad/jobs/race\" }}{{ .key }}{{ end }}"
        destination = "secrets/key"
        perms       = "600"
      }

      resources {
        cpu    = 500
        memory = 512
      }
    }
  }
}
