variable "revision" {
  type    = number
  default = 1
}

locals {
  first = var.revision == 1
  tags  = { Team = "payments", Revision = var.revision }
}

resource "aws_kms_key" "settings" {
  deletion_window_in_days = 7
}

resource "aws_ssm_parameter" "port" {
  name            = "/payments/database/port"
  description     = "Revision ${var.revision}"
  type            = "String"
  insecure_value  = 5431 + var.revision
  allowed_pattern = "^\\d+$"
  tags            = local.tags
}

resource "aws_ssm_parameter" "password" {
  name        = "/payments/database/password"
  description = "Keeps its description and its key when its value changes"
  type        = "SecureString"
  key_id      = aws_kms_key.settings.arn
  value       = "password ${var.revision}"
  tier        = local.first ? "Standard" : "Advanced"
}

resource "aws_ssm_parameter" "token" {
  name      = "payments-token"
  type      = "SecureString"
  value     = "token ${var.revision}"
  tier      = "Intelligent-Tiering"
  overwrite = true
  tags      = local.tags
}

resource "aws_ssm_parameter" "zones" {
  name  = "/payments/zones"
  type  = "StringList"
  value = local.first ? "a,b" : "a,b,c"
}

resource "aws_ssm_parameter" "image" {
  name      = "/payments/image"
  type      = "String"
  data_type = "aws:ec2:image"
  value     = data.aws_ssm_parameter.public[local.first ? "al2" : "al2023"].value
}

data "aws_ssm_parameter" "public" {
  for_each = {
    al2    = "/aws/service/ami-amazon-linux-latest/amzn2-ami-hvm-x86_64-gp2"
    al2023 = "/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64"
    ecs    = "/aws/service/ecs/optimized-ami/amazon-linux-2023/recommended"
    eks    = "/aws/service/eks/optimized-ami/1.33/amazon-linux-2023/x86_64/standard/recommended/release_version"
  }
  name = each.value
}

data "aws_ssm_parameter" "password" {
  name       = aws_ssm_parameter.password.name
  depends_on = [aws_ssm_parameter.password]

  lifecycle {
    postcondition {
      condition     = self.value == "password ${var.revision}" && self.version == var.revision
      error_message = "This is not the latest version."
    }
  }
}

data "aws_ssm_parameters_by_path" "database" {
  path       = "/payments/database"
  depends_on = [aws_ssm_parameter.port, aws_ssm_parameter.password, aws_ssm_parameter.zones]

  lifecycle {
    postcondition {
      condition     = length(self.names) == 2
      error_message = "The path holds two parameters."
    }
  }
}

resource "aws_ssm_document" "restart" {
  name            = "payments-restart"
  document_type   = "Command"
  document_format = "YAML"
  target_type     = "/AWS::EC2::Instance"
  tags            = local.tags
  content = yamlencode({
    schemaVersion = "2.2"
    description   = "Restart a service"
    parameters    = { service = { type = "String", description = "Its name", default = "payments" } }
    mainSteps = [{
      action = "aws:runShellScript"
      name   = "restart"
      inputs = { runCommand = ["sleep ${var.revision}", "systemctl restart {{ service }}"] }
    }]
  })
}

resource "aws_ssm_document" "session" {
  name          = "payments-session"
  document_type = "Session"
  content = jsonencode({
    schemaVersion = "1.0"
    description   = "Session preferences"
    sessionType   = "Standard_Stream"
    inputs        = { kmsKeyId = aws_kms_key.settings.key_id, idleSessionTimeout = tostring(10 * var.revision) }
  })
}

data "aws_ssm_document" "restart" {
  name       = aws_ssm_document.restart.name
  depends_on = [aws_ssm_document.restart]

  lifecycle {
    postcondition {
      condition     = jsondecode(self.content).mainSteps[0].inputs.runCommand[0] == "sleep ${var.revision}"
      error_message = "This is not the default version, as JSON."
    }
  }
}
