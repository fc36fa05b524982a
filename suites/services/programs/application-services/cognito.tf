resource "aws_cognito_user_pool" "plain" {
  name = "chaos-plain"
}

resource "aws_cognito_user_pool" "main" {
  name                       = "chaos-main"
  username_attributes        = ["email"]
  auto_verified_attributes   = ["email"]
  mfa_configuration          = local.first ? "OPTIONAL" : "ON"
  deletion_protection        = local.first ? "ACTIVE" : "INACTIVE"
  sms_authentication_message = "Your code is {####}"
  tags                       = local.tags

  password_policy {
    minimum_length    = 10 + var.revision
    require_lowercase = true
    require_numbers   = true
  }

  software_token_mfa_configuration {
    enabled = true
  }

  sms_configuration {
    external_id    = "chaos"
    sns_caller_arn = aws_iam_role.services.arn
  }

  username_configuration {
    case_sensitive = false
  }

  user_pool_add_ons {
    advanced_security_mode = "AUDIT"
  }

  account_recovery_setting {
    recovery_mechanism {
      name     = "verified_email"
      priority = 1
    }
  }

  admin_create_user_config {
    allow_admin_create_user_only = true
    invite_message_template {
      email_subject = "Welcome"
      email_message = "You are {username}, with {####}"
      sms_message   = "You are {username}, with {####}"
    }
  }

  verification_message_template {
    email_subject = "Your code, revision ${var.revision}"
    email_message = "Your code is {####}"
  }

  schema {
    name                = "email"
    attribute_data_type = "String"
    required            = true
    mutable             = true
  }

  dynamic "schema" {
    for_each = slice(["team", "desk"], 0, var.revision)
    content {
      name                = schema.value
      attribute_data_type = "String"
      mutable             = true
      string_attribute_constraints {
        min_length = 1
        max_length = 64
      }
    }
  }
}

resource "aws_cognito_resource_server" "api" {
  user_pool_id = aws_cognito_user_pool.main.id
  identifier   = "https://api.chaos-services.test"
  name         = "api"

  scope {
    scope_name        = "read"
    scope_description = "Revision ${var.revision}"
  }
}

resource "aws_cognito_identity_provider" "company" {
  user_pool_id      = aws_cognito_user_pool.main.id
  provider_name     = "Company"
  provider_type     = "OIDC"
  attribute_mapping = { email = "email", username = "sub" }

  provider_details = {
    client_id                     = "revision-${var.revision}"
    oidc_issuer                   = "https://id.chaos-services.test"
    authorize_scopes              = "openid email"
    attributes_request_method     = "GET"
    attributes_url_add_attributes = "false"
  }
}

resource "aws_cognito_user_pool_client" "plain" {
  name         = "plain-${var.revision}"
  user_pool_id = aws_cognito_user_pool.plain.id
}

resource "aws_cognito_user_pool_client" "web" {
  name                                 = "web"
  user_pool_id                         = aws_cognito_user_pool.main.id
  generate_secret                      = true
  allowed_oauth_flows_user_pool_client = true
  allowed_oauth_flows                  = ["code"]
  allowed_oauth_scopes                 = concat(["openid", "email"], aws_cognito_resource_server.api.scope_identifiers)
  callback_urls                        = ["https://chaos-services.test/v${var.revision}/callback"]
  supported_identity_providers         = ["COGNITO", aws_cognito_identity_provider.company.provider_name]
  explicit_auth_flows                  = ["ALLOW_USER_SRP_AUTH", "ALLOW_REFRESH_TOKEN_AUTH"]
  prevent_user_existence_errors        = "ENABLED"
  access_token_validity                = 30
  id_token_validity                    = 30

  token_validity_units {
    access_token  = "minutes"
    id_token      = "minutes"
    refresh_token = "days"
  }
}

resource "aws_cognito_user_pool_domain" "prefix" {
  domain                = "chaos-sign-in-${data.aws_caller_identity.current.account_id}"
  user_pool_id          = aws_cognito_user_pool.main.id
  managed_login_version = var.revision
}

resource "aws_acm_certificate" "sign_in" {
  region            = "us-east-1"
  domain_name       = "auth.${aws_route53_zone.main.name}"
  validation_method = "DNS"
}

resource "aws_route53_record" "sign_in" {
  zone_id = aws_route53_zone.main.zone_id
  name    = one(aws_acm_certificate.sign_in.domain_validation_options).resource_record_name
  type    = "CNAME"
  ttl     = 60
  records = [one(aws_acm_certificate.sign_in.domain_validation_options).resource_record_value]
}

resource "aws_acm_certificate_validation" "sign_in" {
  region                  = "us-east-1"
  certificate_arn         = aws_acm_certificate.sign_in.arn
  validation_record_fqdns = [aws_route53_record.sign_in.fqdn]
}

resource "aws_cognito_user_pool_domain" "custom" {
  domain          = aws_acm_certificate.sign_in.domain_name
  certificate_arn = aws_acm_certificate_validation.sign_in.certificate_arn
  user_pool_id    = aws_cognito_user_pool.plain.id
}

resource "aws_cognito_user_group" "admins" {
  name         = "admins"
  user_pool_id = aws_cognito_user_pool.main.id
  precedence   = var.revision
}

data "aws_cognito_user_pools" "main" {
  name = aws_cognito_user_pool.main.name
}

data "aws_cognito_user_pool" "main" {
  user_pool_id = one(data.aws_cognito_user_pools.main.ids)
}

data "aws_cognito_user_pool_client" "web" {
  user_pool_id = aws_cognito_user_pool.main.id
  client_id    = aws_cognito_user_pool_client.web.id
}

data "aws_cognito_user_pool_clients" "main" {
  user_pool_id = aws_cognito_user_pool_client.web.user_pool_id
}

data "aws_cognito_user_group" "admins" {
  user_pool_id = aws_cognito_user_pool.main.id
  name         = aws_cognito_user_group.admins.name
}

data "aws_cognito_user_groups" "main" {
  user_pool_id = aws_cognito_user_group.admins.user_pool_id
}
