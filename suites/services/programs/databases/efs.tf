resource "aws_efs_file_system" "shared" {
  creation_token                  = "shared"
  encrypted                       = true
  throughput_mode                 = local.later ? "elastic" : "provisioned"
  provisioned_throughput_in_mibps = local.later ? null : 10
  tags                            = merge(local.tags, { Name = "shared" })

  lifecycle_policy {
    transition_to_ia = local.later ? "AFTER_7_DAYS" : "AFTER_30_DAYS"
  }
  lifecycle_policy {
    transition_to_primary_storage_class = "AFTER_1_ACCESS"
  }
}

resource "aws_efs_file_system" "one_zone" {
  availability_zone_name = aws_subnet.data[0].availability_zone
}

resource "aws_efs_mount_target" "shared" {
  count           = 2
  file_system_id  = aws_efs_file_system.shared.id
  subnet_id       = aws_subnet.data[count.index].id
  security_groups = local.groups
}

resource "aws_efs_access_point" "uploads" {
  file_system_id = aws_efs_file_system.shared.id
  tags           = local.tags

  posix_user {
    uid = 1000
    gid = 1000
  }
  root_directory {
    path = "/uploads"

    creation_info {
      owner_uid   = 1000
      owner_gid   = 1000
      permissions = "0755"
    }
  }
}

resource "aws_efs_backup_policy" "shared" {
  file_system_id = aws_efs_file_system.shared.id

  backup_policy {
    status = local.later ? "DISABLED" : "ENABLED"
  }
}

resource "aws_efs_file_system_policy" "shared" {
  file_system_id = aws_efs_file_system.shared.id
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Principal = { AWS = "*" }
      Action    = slice(["elasticfilesystem:ClientMount", "elasticfilesystem:ClientWrite"], 0, var.revision)
      Resource  = aws_efs_file_system.shared.arn
      Condition = { Bool = { "elasticfilesystem:AccessedViaMountTarget" = "true" } }
    }]
  })
}

data "aws_efs_file_system" "shared" {
  creation_token = aws_efs_file_system.shared.creation_token
}

data "aws_efs_mount_target" "first" {
  mount_target_id = aws_efs_mount_target.shared[0].id
}

data "aws_efs_access_point" "uploads" {
  access_point_id = aws_efs_access_point.uploads.id
}

data "aws_efs_access_points" "shared" {
  file_system_id = aws_efs_access_point.uploads.file_system_id
}
