resource "aws_acm_certificate" "site" {
  for_each                  = toset(["www", "api"])
  domain_name               = "${each.key}.${local.domain}"
  subject_alternative_names = ["*.${each.key}.${local.domain}"]
  validation_method         = "DNS"
  key_algorithm             = each.key == "api" ? "EC_prime256v1" : null
  tags                      = local.first ? { Draft = "yes" } : local.tags

  options {
    certificate_transparency_logging_preference = local.first ? "ENABLED" : "DISABLED"
  }
}

resource "aws_route53_record" "validation" {
  for_each        = toset(["www", "api"])
  zone_id         = aws_route53_zone.public.zone_id
  name            = tolist(aws_acm_certificate.site[each.key].domain_validation_options)[0].resource_record_name
  records         = [tolist(aws_acm_certificate.site[each.key].domain_validation_options)[0].resource_record_value]
  type            = "CNAME"
  ttl             = 60
  allow_overwrite = true
}

resource "aws_acm_certificate_validation" "site" {
  for_each                = toset(["www", "api"])
  certificate_arn         = aws_acm_certificate.site[each.key].arn
  validation_record_fqdns = [aws_route53_record.validation[each.key].fqdn]
}

data "aws_acm_certificate" "www" {
  domain     = "www.${local.domain}"
  depends_on = [aws_acm_certificate_validation.site]
}
