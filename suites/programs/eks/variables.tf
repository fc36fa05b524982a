variable "name" {
  type    = string
  default = "platform"
}

variable "kubernetes_version" {
  type    = string
  default = "1.34"
}

variable "vpc_cidr" {
  type    = string
  default = "10.20.0.0/16"
}

variable "node_groups" {
  type = map(object({
    instance_types = list(string)
    capacity_type  = optional(string, "ON_DEMAND")
    min_size       = number
    max_size       = number
    taints         = optional(map(string), {})
  }))
  default = {
    system = { instance_types = ["m6i.large"], min_size = 2, max_size = 3, taints = { CriticalAddonsOnly = "true" } }
    apps   = { instance_types = ["m6i.large", "m5.large"], capacity_type = "SPOT", min_size = 2, max_size = 10 }
  }
}

locals {
  tags = { Project = var.name, ManagedBy = "terraform" }
}
