variable "revision" {
  type    = number
  default = 1
}

data "aws_caller_identity" "current" {}

locals {
  first = var.revision == 1
  tags  = { Team = "platform", Revision = tostring(var.revision) }
}

data "aws_iam_policy_document" "ec2_trust" {
  statement {
    actions = local.first ? ["sts:AssumeRole"] : ["sts:AssumeRole", "sts:TagSession"]
    principals {
      type        = "Service"
      identifiers = ["ec2.amazonaws.com"]
    }
  }
}

data "aws_iam_policy_document" "read_reports" {
  statement {
    sid       = "ReadReports"
    actions   = local.first ? ["s3:GetObject"] : ["s3:GetObject", "s3:GetObjectVersion"]
    resources = ["arn:aws:s3:::reports/&{aws:username}/a b+c/*"]
    condition {
      test     = "Bool"
      variable = "aws:SecureTransport"
      values   = ["true"]
    }
  }
}

data "aws_iam_policy" "by_name" {
  name = "AmazonSSMManagedInstanceCore"
}

data "aws_iam_policy" "by_arn" {
  arn = "arn:aws:iam::aws:policy/service-role/AWSLambdaBasicExecutionRole"
}

resource "aws_iam_policy" "read_reports" {
  name        = "read-reports"
  path        = "/app/"
  description = "Reads the reports"
  policy      = data.aws_iam_policy_document.read_reports.json
  tags        = local.tags
}

resource "aws_iam_policy" "boundary" {
  name_prefix = "boundary-"
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", NotAction = "iam:*", Resource = "*" }]
  })
}

# Roles

resource "aws_iam_role" "server" {
  name                 = "Server"
  path                 = "/app/"
  description          = "Runs the servers, revision ${var.revision}"
  assume_role_policy   = data.aws_iam_policy_document.ec2_trust.json
  max_session_duration = 3600 * var.revision
  permissions_boundary = local.first ? aws_iam_policy.boundary.arn : null
  tags                 = local.tags
}

resource "aws_iam_role_policy" "server" {
  name   = "reports"
  role   = aws_iam_role.server.id
  policy = data.aws_iam_policy_document.read_reports.json
}

resource "aws_iam_role_policy_attachment" "server" {
  role       = aws_iam_role.server.name
  policy_arn = local.first ? data.aws_iam_policy.by_name.arn : data.aws_iam_policy.by_arn.arn
}

resource "aws_iam_instance_profile" "server" {
  name = "server"
  path = "/app/"
  role = local.first ? aws_iam_role.server.name : aws_iam_role.deploy.name
  tags = local.tags
}

resource "aws_iam_role" "deploy" {
  name_prefix           = "deploy-"
  force_detach_policies = true
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      {
        Effect    = "Allow"
        Action    = "sts:AssumeRole"
        Principal = { AWS = [aws_iam_role.server.arn, data.aws_caller_identity.current.account_id] }
      },
      {
        Effect    = "Allow"
        Action    = "sts:AssumeRoleWithWebIdentity"
        Principal = { Federated = aws_iam_openid_connect_provider.ci.arn }
        Condition = { StringLike = { "ci.example.com/pipelines:sub" = "repo:example/*" } }
      },
    ]
  })
}

resource "aws_iam_role_policy" "deploy" {
  role   = aws_iam_role.deploy.name
  policy = data.aws_iam_policy_document.read_reports.json
}

resource "aws_iam_role_policies_exclusive" "deploy" {
  role_name    = aws_iam_role.deploy.name
  policy_names = [aws_iam_role_policy.deploy.name]
}

# Its destroy detaches nothing, so it names only AWS's policies, which the role's deletion detaches.
resource "aws_iam_role_policy_attachments_exclusive" "deploy" {
  role_name   = aws_iam_role.deploy.name
  policy_arns = ["arn:aws:iam::aws:policy/${local.first ? "ReadOnlyAccess" : "SecurityAudit"}"]
}

resource "aws_iam_service_linked_role" "scaling" {
  aws_service_name = "autoscaling.amazonaws.com"
  custom_suffix    = "app"
  description      = "Scales the servers, revision ${var.revision}"
  tags             = local.tags
}

# Users

resource "aws_iam_user" "ada" {
  name                 = "ada"
  path                 = local.first ? "/people/" : "/people/staff/"
  permissions_boundary = local.first ? null : aws_iam_policy.boundary.arn
  force_destroy        = true
  tags                 = local.tags
}

resource "aws_iam_user" "robot" {
  name = "robot"
}

resource "aws_iam_user_policy" "ada" {
  name   = "reports"
  user   = aws_iam_user.ada.name
  policy = data.aws_iam_policy_document.read_reports.json
}

resource "aws_iam_user_policy_attachment" "ada" {
  user       = aws_iam_user.ada.name
  policy_arn = "arn:aws:iam::aws:policy/IAMUserChangePassword"
}

resource "aws_iam_user_policies_exclusive" "ada" {
  user_name    = aws_iam_user.ada.name
  policy_names = [aws_iam_user_policy.ada.name]
}

resource "aws_iam_user_policy_attachments_exclusive" "ada" {
  user_name   = aws_iam_user.ada.name
  policy_arns = [aws_iam_user_policy_attachment.ada.policy_arn]
}

resource "aws_iam_user_login_profile" "ada" {
  user                    = aws_iam_user.ada.name
  password_length         = 24
  password_reset_required = true
}

resource "aws_iam_user_ssh_key" "ada" {
  username   = aws_iam_user.ada.name
  encoding   = "SSH"
  status     = local.first ? "Active" : "Inactive"
  public_key = "ssh-rsa AAAAB3NzaC1yc2EAAAADAQABAAABAQC6amOU//kG8XGTrdumAow5H5UcwEqj4vLMU2BJlrZVPw9WrUImzybWFZarg+y4k/fDek7FBiUKFrrr0dh0QGT7N9PfmS5hQL71Z4q+nSLgLDqezk1FqeR8Y6rl+YzXhDM1mMNQyFVT+kXqHtr8A7Tgnqh3kYtbS3AkodVjS/JF/A5mA4ERTBiYLOFYIItA+rGA5RxSqdMrO63mU2uuVF9LnC4PBclDfsz1og8ovyJv57pYT6GXoaFVrxsShh3kSN/XF2Az8DbJQ+8CM7FTPR/nSQvUbQuu7Q29o8JFLSPuRbh71chUukH56O35yi27RnkdSCAF88F+NE0kEsiguYtp"
}

resource "aws_iam_access_key" "robot" {
  user   = aws_iam_user.robot.name
  status = local.first ? "Active" : "Inactive"
}

# Groups

resource "aws_iam_group" "staff" {
  name = "staff"
  path = local.first ? "/" : "/people/"
}

resource "aws_iam_group" "auditors" {
  name = "auditors"
}

resource "aws_iam_group_policy" "staff" {
  name   = "reports"
  group  = aws_iam_group.staff.name
  policy = data.aws_iam_policy_document.read_reports.json
}

resource "aws_iam_group_policy_attachment" "staff" {
  group      = aws_iam_group.staff.name
  policy_arn = "arn:aws:iam::aws:policy/job-function/ViewOnlyAccess"
}

resource "aws_iam_group_policies_exclusive" "staff" {
  group_name   = aws_iam_group.staff.name
  policy_names = [aws_iam_group_policy.staff.name]
}

resource "aws_iam_group_policy_attachments_exclusive" "staff" {
  group_name  = aws_iam_group.staff.name
  policy_arns = [aws_iam_group_policy_attachment.staff.policy_arn]
}

resource "aws_iam_group_membership" "staff" {
  name  = "staff"
  group = aws_iam_group.staff.name
  users = local.first ? [aws_iam_user.ada.name] : [aws_iam_user.ada.name, aws_iam_user.robot.name]
}

resource "aws_iam_user_group_membership" "robot" {
  user   = aws_iam_user.robot.name
  groups = [aws_iam_group.auditors.name]
}

resource "aws_iam_policy" "audit" {
  name   = "audit"
  policy = data.aws_iam_policy_document.read_reports.json
}

resource "aws_iam_policy_attachment" "audit" {
  name       = "audit"
  policy_arn = aws_iam_policy.audit.arn
  groups     = [aws_iam_group.auditors.name]
  roles      = [aws_iam_role.server.name]
  users      = local.first ? [aws_iam_user.robot.name] : []
}

# Identity providers

resource "aws_iam_openid_connect_provider" "ci" {
  url             = "https://ci.example.com/pipelines"
  client_id_list  = ["sts.amazonaws.com", "pipeline-${var.revision}"]
  thumbprint_list = [sha1("certificate ${var.revision}")]
  tags            = local.tags
}

resource "aws_iam_saml_provider" "staff" {
  name                   = "staff"
  tags                   = local.tags
  saml_metadata_document = <<-XML
    <?xml version="1.0"?>
    <md:EntityDescriptor xmlns:md="urn:oasis:names:tc:SAML:2.0:metadata" entityID="https://login.example.com/${var.revision}">
      <md:IDPSSODescriptor protocolSupportEnumeration="urn:oasis:names:tc:SAML:2.0:protocol">
        <md:KeyDescriptor use="signing">
          <ds:KeyInfo xmlns:ds="http://www.w3.org/2000/09/xmldsig#">
            <ds:X509Data><ds:X509Certificate>${join("", [for n in range(12) : base64encode(sha1(n))])}</ds:X509Certificate></ds:X509Data>
          </ds:KeyInfo>
        </md:KeyDescriptor>
        <md:SingleSignOnService Binding="urn:oasis:names:tc:SAML:2.0:bindings:HTTP-POST" Location="https://login.example.com/saml"/>
      </md:IDPSSODescriptor>
    </md:EntityDescriptor>
  XML
}

# The account

resource "aws_iam_account_alias" "this" {
  account_alias = "example-platform"
}

resource "aws_iam_account_password_policy" "this" {
  minimum_password_length   = 12 + var.revision
  require_numbers           = true
  require_symbols           = true
  max_password_age          = local.first ? 90 : 0
  password_reuse_prevention = 5
}

# Lookups

data "aws_iam_role" "server" {
  name = aws_iam_role.server.id
}

data "aws_iam_roles" "app" {
  path_prefix = aws_iam_role.server.path
  depends_on  = [aws_iam_role.server]
}

data "aws_iam_session_context" "server" {
  arn = "arn:aws:sts::${data.aws_caller_identity.current.account_id}:assumed-role/${aws_iam_role.server.id}/session"
}

data "aws_iam_session_context" "caller" {
  arn = data.aws_caller_identity.current.arn
}

data "aws_iam_instance_profile" "server" {
  name = aws_iam_instance_profile.server.id
}

data "aws_iam_instance_profiles" "server" {
  role_name = aws_iam_instance_profile.server.role
}

data "aws_iam_user" "ada" {
  user_name = aws_iam_user.ada.id
}

data "aws_iam_users" "all" {
  depends_on = [aws_iam_user.ada, aws_iam_user.robot]
}

data "aws_iam_access_keys" "robot" {
  user = aws_iam_access_key.robot.user
}

data "aws_iam_user_ssh_key" "ada" {
  username          = aws_iam_user_ssh_key.ada.username
  ssh_public_key_id = aws_iam_user_ssh_key.ada.ssh_public_key_id
  encoding          = "SSH"
}

data "aws_iam_group" "staff" {
  group_name = aws_iam_group_membership.staff.group
}

data "aws_iam_openid_connect_provider" "ci" {
  url        = "https://ci.example.com/pipelines"
  depends_on = [aws_iam_openid_connect_provider.ci]
}

data "aws_iam_saml_provider" "staff" {
  arn = aws_iam_saml_provider.staff.arn
}

data "aws_iam_account_alias" "this" {
  depends_on = [aws_iam_account_alias.this]
}
