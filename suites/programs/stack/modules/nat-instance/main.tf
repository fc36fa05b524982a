variable "vpc_id" {}
variable "subnet_id" {}
variable "route_table_id" {}

data "aws_ami" "linux" {
  most_recent = true
  owners      = ["amazon"]

  filter {
    name   = "name"
    values = ["al2023-ami-2023.*-x86_64"]
  }
}

resource "aws_security_group" "nat" {
  vpc_id = var.vpc_id

  ingress {
    protocol    = "-1"
    from_port   = 0
    to_port     = 0
    cidr_blocks = ["10.0.0.0/16"]
  }
}

# Nobody holds the private half of this key.
resource "aws_key_pair" "nat" {
  key_name_prefix = "chaos-"
  public_key      = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGVLRfhUKqmdRrcRa16lMpvTeM8jcg0AYdWGwB0Qzc3d"
}

resource "aws_instance" "nat" {
  ami                    = data.aws_ami.linux.id
  instance_type          = "t3.micro"
  subnet_id              = var.subnet_id
  key_name               = aws_key_pair.nat.key_name
  vpc_security_group_ids = [aws_security_group.nat.id]
  source_dest_check      = false
}

resource "aws_eip" "nat" {
  instance = aws_instance.nat.id
}

resource "aws_route" "out" {
  route_table_id         = var.route_table_id
  destination_cidr_block = "0.0.0.0/0"
  network_interface_id   = aws_instance.nat.primary_network_interface_id
}

output "address" {
  value = aws_eip.nat.public_ip
}
