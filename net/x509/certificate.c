#include "net/x509/certificate.h"

#include <stdio.h>

#include "base/value/calendar.h"

#define OID_EXTENSION "\x55\x1d" // 2.5.29
#define OID_ATTRIBUTE "\x55\x04" // 2.5.4

// The last value of an attribute in a Name. It walks all of them.
static Bytes name_find(Der name, Bytes wanted) {
    Bytes found = BYTES("");
    while (der_has_more(&name)) {
        for (Der set = der_enter(&name, DER_SET); der_has_more(&set);) {
            Der attribute = der_enter(&set, DER_SEQUENCE);
            uint8_t tag;
            Bytes oid = der_take(&attribute, DER_OID), value = der_any(&attribute, &tag);
            der_end(&attribute);
            if (bytes_equal(oid, wanted)) found = value;
        }
    }
    return found;
}

static Bytes name_read(Der *der) {
    Der name = der_enter(der, DER_SEQUENCE);
    name_find(name, BYTES(""));
    return name.rest;
}

static void read_key_usage(Certificate *certificate, Der *value) {
    Bytes bits = der_take(value, DER_BITS);
    der_require(value, bits.size > 0 && bits.data[0] < 8);
    uint8_t first = bits.size > 1 ? bits.data[1] : 0;
    certificate->may_sign = first & 0x80;
    certificate->may_certify = first & 0x04;
}

static void read_alternative_names(Certificate *certificate, Der *value) {
    Der names = der_enter(value, DER_SEQUENCE);
    certificate->alternative_names = names.rest;
    for (uint8_t tag; der_has_more(&names);) {
        der_any(&names, &tag);
    }
}

static void read_basic_constraints(Certificate *certificate, Der *value) {
    Der fields = der_enter(value, DER_SEQUENCE);
    certificate->is_authority = der_flag(&fields);
    if (der_has_more(&fields)) certificate->path_length_max = der_small(&fields);
    der_end(&fields);
}

static Bytes read_subtrees(Der *fields, uint8_t field) {
    if (!der_is_next(fields, field)) return BYTES("");
    Der subtrees = der_enter(fields, field);
    Bytes all = subtrees.rest;
    for (uint8_t tag; der_has_more(&subtrees);) {
        Der subtree = der_enter(&subtrees, DER_SEQUENCE);
        Bytes base = der_any(&subtree, &tag);
        der_require(fields, tag != NAME_ADDRESS || base.size == 2 * 4 || base.size == 2 * 16);
        der_end(&subtree);
    }
    return all;
}

static void read_name_constraints(Certificate *certificate, Der *value) {
    Der fields = der_enter(value, DER_SEQUENCE);
    certificate->permitted = read_subtrees(&fields, DER_EXPLICIT + 0);
    certificate->excluded = read_subtrees(&fields, DER_EXPLICIT + 1);
    der_end(&fields);
}

static void read_purposes(Certificate *certificate, Der *value) {
    certificate->may_serve = false;
    for (Der purposes = der_enter(value, DER_SEQUENCE); der_has_more(&purposes);) {
        Bytes oid = der_take(&purposes, DER_OID);
        certificate->may_serve |= bytes_equal(oid, BYTES("\x2b\x06\x01\x05\x05\x07\x03\x01")) ||
                                  bytes_equal(oid, BYTES(OID_EXTENSION "\x25\x00")); // Any purpose.
    }
}

// We require no policy, so any will do.
static void read_policies(Certificate *certificate, Der *value) {
    (void)certificate;
    der_take(value, DER_SEQUENCE);
}

static const struct {
    const char *oid;
    void (*read)(Certificate *certificate, Der *value);
} extension_kinds[] = {
    {OID_EXTENSION "\x0f", read_key_usage},         {OID_EXTENSION "\x11", read_alternative_names},
    {OID_EXTENSION "\x13", read_basic_constraints}, {OID_EXTENSION "\x1e", read_name_constraints},
    {OID_EXTENSION "\x20", read_policies},          {OID_EXTENSION "\x25", read_purposes},
};

static void read_extensions(Certificate *certificate, Der *field) {
    bool seen[COUNT_OF(extension_kinds)] = {0};
    for (Der list = der_enter(field, DER_SEQUENCE); der_has_more(&list);) {
        Der extension = der_enter(&list, DER_SEQUENCE);
        Bytes oid = der_take(&extension, DER_OID);
        bool is_critical = der_flag(&extension);
        Der value = der_enter(&extension, DER_OCTETS);
        der_require(field, oid.size > 0 && !der_has_more(&extension));
        size_t row = 0;
        while (row < COUNT_OF(seen) && !bytes_equal(oid, bytes_of(extension_kinds[row].oid))) {
            row++;
        }
        if (row < COUNT_OF(seen)) {
            der_require(field, !seen[row]);
            seen[row] = true;
            extension_kinds[row].read(certificate, &value);
            der_end(&value);
        } else if (is_critical) {
            certificate->unknown_critical_oid = oid;
        }
    }
    der_end(field);
}

static void read_signed_part(Certificate *certificate, Der fields, Bytes algorithm) {
    uint32_t version = 1;
    if (der_is_next(&fields, DER_EXPLICIT + 0)) {
        Der field = der_enter(&fields, DER_EXPLICIT + 0);
        version += der_small(&field);
        der_require(&fields, version >= 1 && version <= 3 && !der_has_more(&field));
    }
    certificate->is_version_1 = version == 1;
    der_take(&fields, DER_INTEGER); // The serial number.
    der_require(&fields, bytes_equal(der_whole(&fields, DER_SEQUENCE), algorithm));
    certificate->issuer = name_read(&fields);
    Der validity = der_enter(&fields, DER_SEQUENCE);
    certificate->start_s = der_time_s(&validity);
    certificate->end_s = der_time_s(&validity);
    der_end(&validity);
    certificate->subject = name_read(&fields);
    certificate->key = public_key_read(&fields);
    if (der_is_next(&fields, DER_IMPLICIT + 1)) der_take(&fields, DER_IMPLICIT + 1); // Unique ids.
    if (der_is_next(&fields, DER_IMPLICIT + 2)) der_take(&fields, DER_IMPLICIT + 2);
    if (version == 3 && der_has_more(&fields)) {
        Der field = der_enter(&fields, DER_EXPLICIT + 3);
        read_extensions(certificate, &field);
    }
    der_end(&fields);
}

bool certificate_read(Certificate *certificate, Bytes der) {
    *certificate = (Certificate){
        .whole = der,
        .path_length_max = UINT32_MAX,
        .may_sign = true,
        .may_certify = true,
        .may_serve = true,
        .alternative_names = BYTES(""),
        .permitted = BYTES(""),
        .excluded = BYTES(""),
        .unknown_critical_oid = BYTES(""),
    };
    bool failed = false;
    Der whole = {der, &failed}, parts = der_enter(&whole, DER_SEQUENCE), parameters;
    certificate->signed_part = der_whole(&parts, DER_SEQUENCE);
    Bytes algorithm = der_whole(&parts, DER_SEQUENCE);
    certificate->signature = der_bit_bytes(&parts);
    der_end(&parts);
    der_end(&whole);
    certificate->method = signature_method_read(&(Der){algorithm, &failed});
    certificate->method_oid = der_algorithm(&(Der){algorithm, &failed}, &parameters);
    Der fields = der_enter(&(Der){certificate->signed_part, &failed}, DER_SEQUENCE);
    read_signed_part(certificate, fields, algorithm);
    return !failed;
}

Bytes certificate_common_name(Bytes name) {
    return name_find((Der){name, &(bool){false}}, BYTES(OID_ATTRIBUTE "\x03"));
}

void certificate_text_add(CertificateText *text, Bytes bytes) {
    size_t size = strlen(text->text);
    for (size_t index = 0; index < bytes.size && size + 1 < sizeof text->text; index++) {
        uint8_t byte = bytes.data[index];
        text->text[size++] = (char)(byte >= ' ' && byte <= '~' ? byte : '?');
    }
    text->text[size] = '\0';
}

CertificateText certificate_name_text(Bytes name) {
    CertificateText text = {"CN="};
    Bytes value = certificate_common_name(name);
    if (value.size == 0) {
        text = (CertificateText){"O="};
        value = name_find((Der){name, &(bool){false}}, BYTES(OID_ATTRIBUTE "\x0a"));
    }
    certificate_text_add(&text, value);
    return value.size > 0 ? text : (CertificateText){"(no name)"};
}

CertificateText certificate_time_text(int64_t time_s) {
    CivilDate date = date_to_civil(floor_divide(time_s, DAY_US / SECOND_US));
    CivilTime time = time_to_civil(floor_modulo(time_s, DAY_US / SECOND_US) * SECOND_US);
    CertificateText text;
    snprintf(text.text, sizeof text.text, "%04d-%02d-%02d %02d:%02d:%02d UTC", date.year,
             date.month, date.day, time.hour, time.minute, time.second);
    return text;
}
