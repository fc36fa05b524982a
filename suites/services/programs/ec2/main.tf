variable "revision" {
  type    = number
  default = 1
}

locals {
  is_first = var.revision == 1
  tags     = { Revision = var.revision }
}

# What every account has.

data "aws_vpc" "default" {
  default = true
}

data "aws_subnets" "default" {
  filter {
    name   = "vpc-id"
    values = [data.aws_vpc.default.id]
  }
}

data "aws_subnet" "default" {
  availability_zone = data.aws_availability_zones.all.names[0]
  default_for_az    = true
}

data "aws_availability_zones" "all" {}

data "aws_regions" "all" {}

data "aws_security_group" "default" {
  vpc_id = data.aws_vpc.default.id
  name   = "default"
}

data "aws_ami" "ubuntu" {
  most_recent = true
  owners      = ["099720109477"]

  filter {
    name   = "name"
    values = ["ubuntu/images/hvm-ssd/ubuntu-jammy-22.04-amd64-server-*"]
  }
}

data "aws_ssm_parameter" "linux" {
  name = "/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64"
}

data "aws_ec2_instance_type" "small" {
  instance_type = "t3.small"
}

data "aws_ec2_instance_type_offerings" "small" {
  location_type = "availability-zone"

  filter {
    name   = "instance-type"
    values = [data.aws_ec2_instance_type.small.instance_type]
  }
}

# Instances.

resource "aws_security_group" "web" {
  name_prefix = "web-"
  tags        = local.tags
}

resource "aws_iam_instance_profile" "web" {
  count       = 2
  name_prefix = "web-"
}

resource "aws_placement_group" "web" {
  name     = "web"
  strategy = "spread"
  tags     = local.tags
}

resource "aws_launch_template" "web" {
  name_prefix            = "web-"
  description            = "Web servers"
  image_id               = nonsensitive(data.aws_ssm_parameter.linux.value)
  instance_type          = local.is_first ? "t3.micro" : "t3.small"
  user_data              = base64encode("#!/bin/sh\necho ready\n")
  ebs_optimized          = true
  update_default_version = true
  tags                   = local.tags

  block_device_mappings {
    device_name = "/dev/xvda"

    ebs {
      volume_size           = 20
      volume_type           = "gp3"
      encrypted             = true
      delete_on_termination = true
    }
  }

  network_interfaces {
    subnet_id                   = data.aws_subnet.default.id
    security_groups             = [aws_security_group.web.id]
    associate_public_ip_address = false
    delete_on_termination       = true
  }

  iam_instance_profile {
    arn = aws_iam_instance_profile.web[0].arn
  }

  metadata_options {
    http_tokens = "required"
  }

  monitoring {
    enabled = true
  }

  tag_specifications {
    resource_type = "volume"
    tags          = { Name = "web" }
  }
}

data "aws_launch_template" "web" {
  name = aws_launch_template.web.name
}

resource "aws_instance" "from_template" {
  launch_template {
    id      = aws_launch_template.web.id
    version = "1"
  }

  # The provider reads back what the template set.
  lifecycle {
    ignore_changes = [user_data]
  }
}

resource "aws_instance" "web" {
  ami                    = data.aws_ami.ubuntu.id
  instance_type          = local.is_first ? "t3.micro" : "t3.small"
  vpc_security_group_ids = [aws_security_group.web.id]
  iam_instance_profile   = aws_iam_instance_profile.web[var.revision - 1].name
  placement_group        = aws_placement_group.web.name
  user_data              = "#!/bin/sh\necho ${var.revision}\n"
  monitoring             = !local.is_first
  tags                   = local.tags

  root_block_device {
    volume_size = 10 * var.revision
    volume_type = "gp3"
    encrypted   = true
    tags        = local.tags
  }

  metadata_options {
    http_put_response_hop_limit = var.revision
  }

  credit_specification {
    cpu_credits = local.is_first ? "standard" : "unlimited"
  }
}

resource "aws_ebs_volume" "data" {
  availability_zone = aws_instance.web.availability_zone
  size              = 10 * var.revision
  type              = "gp3"
  tags              = local.tags
}

resource "aws_volume_attachment" "data" {
  device_name = "/dev/sdf"
  volume_id   = aws_ebs_volume.data.id
  instance_id = aws_instance.web.id
}

resource "aws_eip" "web" {
  domain = "vpc"
}

resource "aws_eip_association" "web" {
  allocation_id = aws_eip.web.id
  instance_id   = aws_instance.from_template.id
}

# A network, and its links to others.

resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_subnet" "main" {
  count             = 2
  vpc_id            = aws_vpc.main.id
  cidr_block        = cidrsubnet(aws_vpc.main.cidr_block, 8, count.index)
  availability_zone = data.aws_availability_zones.all.names[count.index]
}

resource "aws_route_table" "main" {
  vpc_id = aws_vpc.main.id
}

resource "aws_ec2_tag" "default_group" {
  resource_id = aws_vpc.main.default_security_group_id
  key         = "Revision"
  value       = var.revision
}

resource "aws_vpc_block_public_access_options" "main" {
  internet_gateway_block_mode = local.is_first ? "block-ingress" : "block-bidirectional"
}

resource "aws_vpc_block_public_access_exclusion" "main" {
  vpc_id                          = aws_vpc.main.id
  internet_gateway_exclusion_mode = local.is_first ? "allow-egress" : "allow-bidirectional"
  tags                            = local.tags
}

resource "aws_cloudwatch_log_group" "flows" {
  name_prefix = "flows-"
}

resource "aws_iam_role" "flows" {
  name_prefix = "flows-"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "vpc-flow-logs.amazonaws.com" } }]
  })
}

resource "aws_flow_log" "to_group" {
  vpc_id          = aws_vpc.main.id
  traffic_type    = "ALL"
  log_destination = aws_cloudwatch_log_group.flows.arn
  iam_role_arn    = aws_iam_role.flows.arn
  tags            = local.tags
}

resource "aws_s3_bucket" "flows" {
  bucket_prefix = "flows-"
  force_destroy = true
}

resource "aws_flow_log" "to_bucket" {
  subnet_id            = aws_subnet.main[0].id
  traffic_type         = "REJECT"
  log_destination_type = "s3"
  log_destination      = aws_s3_bucket.flows.arn
}

resource "aws_customer_gateway" "office" {
  bgp_asn    = 65000
  ip_address = "192.0.2.1"
  type       = "ipsec.1"
  tags       = local.tags
}

resource "aws_vpn_gateway" "main" {
  tags = local.tags
}

resource "aws_vpn_gateway_attachment" "main" {
  vpc_id         = aws_vpc.main.id
  vpn_gateway_id = aws_vpn_gateway.main.id
}

resource "aws_vpn_gateway_route_propagation" "main" {
  route_table_id = aws_route_table.main.id
  vpn_gateway_id = aws_vpn_gateway_attachment.main.vpn_gateway_id
}

resource "aws_ec2_transit_gateway" "hub" {
  description = "Revision ${var.revision}"
  tags        = local.tags
}

data "aws_ec2_transit_gateway" "hub" {
  id = aws_ec2_transit_gateway.hub.id
}

resource "aws_ec2_transit_gateway_vpc_attachment" "main" {
  transit_gateway_id                              = aws_ec2_transit_gateway.hub.id
  vpc_id                                          = aws_vpc.main.id
  subnet_ids                                      = slice(aws_subnet.main[*].id, 0, var.revision)
  transit_gateway_default_route_table_association = false
  tags                                            = local.tags
}

resource "aws_ec2_transit_gateway_route_table" "main" {
  transit_gateway_id = aws_ec2_transit_gateway.hub.id
  tags               = local.tags
}

resource "aws_ec2_transit_gateway_route_table_association" "main" {
  transit_gateway_route_table_id = aws_ec2_transit_gateway_route_table.main.id
  transit_gateway_attachment_id  = aws_ec2_transit_gateway_vpc_attachment.main.id
}

resource "aws_ec2_transit_gateway_route_table_propagation" "main" {
  transit_gateway_route_table_id = aws_ec2_transit_gateway_route_table.main.id
  transit_gateway_attachment_id  = aws_ec2_transit_gateway_vpc_attachment.main.id
}

resource "aws_ec2_transit_gateway_route" "nowhere" {
  transit_gateway_route_table_id = aws_ec2_transit_gateway_route_table.main.id
  destination_cidr_block         = "10.9.0.0/16"
  blackhole                      = true
}

resource "aws_route" "to_hub" {
  route_table_id         = aws_route_table.main.id
  destination_cidr_block = "172.16.0.0/12"
  transit_gateway_id     = aws_ec2_transit_gateway_vpc_attachment.main.transit_gateway_id
}
