variable "force_delete" {
  type = bool
}

variable "is_pushed" {
  type = bool
}

resource "aws_ecr_repository" "app" {
  name         = "app"
  force_delete = var.force_delete
}

data "aws_ecr_image" "release" {
  count           = var.is_pushed ? 1 : 0
  repository_name = aws_ecr_repository.app.name
  image_tag       = "v1"
}
