from django.urls import include, path, re_path

from workspaces.sso.views import login, settings

tab = [
    path("", settings.overview, name="signon"),
    path("domains/<uuid:email_domain_id>/prove/", settings.prove_domain, name="prove_email_domain"),
    path("domains/<uuid:email_domain_id>/auto-join/", settings.auto_join, name="auto_join"),
    path("domains/<uuid:email_domain_id>/remove/", settings.remove_domain, name="remove_email_domain"),
    path("oidc/", settings.set_up_oidc, name="set_up_oidc"),
    path("saml/", settings.set_up_saml, name="set_up_saml"),
    path("test/", settings.run_test, name="test_signon"),
    path("policy/", settings.set_policy, name="signon_policy"),
    path("remove/", settings.disconnect, name="remove_signon"),
    path("bypass/", settings.bypass, name="bypass_signon"),
]

# By id rather than slug: a provider keeps these, and a slug is free again once its workspace is erased.
trip = [
    path("", login.start, name="signon_start"),
    path("callback/", login.come_back, name="signon_return"),
    path("saml/acs/", login.receive_saml, name="saml_acs"),
    # It is also the entity id, and Entra refuses one that ends in a slash.
    re_path(r"^saml/metadata/?$", login.metadata, name="saml_metadata"),
]

urlpatterns = [
    path("accounts/login/", login.login, name="account_login"),
    path("accounts/with/<slug:provider>/", login.start_public, name="public_start"),
    path("accounts/with/<slug:provider>/callback/", login.come_back_public, name="public_return"),
    path("sso/<uuid:workspace_id>/", include(trip)),
    path("w/<name:workspace>/settings/sign-on/", include(tab)),
]
